#include <stanforge/device/lane.hpp>

namespace stanforge {
namespace {

// The positions of fused_rows's `constants`, and of its first data variable.
constexpr int CONSTANTS_ARGUMENT = 2, ROWS_DATA = 8;
// A driver copies more values than this to pinned memory of its own, unless they are in ours.
constexpr int FEW_VALUES = 8192;

// Whether the kernels should read the values from the host's memory, which saves a call. Each unit
// fetches them for itself: an H200 takes 20 microseconds longer for 10 values, and 35 for 500.
bool reads_in_place(int values) {
  const Device& device = Device::current();
  return device.is_pocl && (!device.units || (device.has_slow_calls && values <= 1024));
}

}  // namespace

void CompiledSweep::Kernels::set_data(cl::Kernel& kernel, int first) const {
  for (const cl::Buffer& each : data) kernel.setArg(first++, each);
}

Lane::Lane(std::shared_ptr<const CompiledSweep> given, const cl::CommandQueue& queue)
    : sweep(std::move(given)),
      queue_(queue),
      reads_in_place_(reads_in_place(sweep->values)),
      pinned_(reads_in_place_ || sweep->values > FEW_VALUES ? sweep->values : 0, queue),
      plain_(pinned_ ? 0 : sweep->values),
      sent_(pinned_ && reads_in_place_
                ? pinned_.buffer
                : Device::current().allocate(sweep->values * sizeof(double))),
      mailbox_(sweep->sums->places, sweep->values,
               sweep->sums->has_pieces() ? Mailbox::WRITTEN_ONCE : sweep->use_of_parts, queue) {
  const OrderedSums& sums = *sweep->sums;
  parts_ = sums.has_pieces() ? Device::current().allocate(sums.parts * sizeof(double))
                             : mailbox_.buffer();
  tape_ = Device::current().allocate(sweep->tape * sizeof(double));
  std::fill_n(values(), sweep->values, 0);
  for (const CompiledSweep::Kernels& each : sweep->kernels) {
    for (const CompiledSweep::Step& step : each.steps) {
      cl::Kernel kernel(each.program, step.kernel);
      set_arguments(kernel, each.rows, step.chunk, step.third, each.first_part, each.known, sent_,
                    parts_, tape_);
      each.set_data(kernel, ROWS_DATA);
      launches_.emplace_back(kernel, step.groups, each.items);
      if (step.kernel == CompiledSweep::ROWS) of_rows_.push_back(kernel);
    }
  }
  if (sums.has_pieces()) launches_.push_back(sums.sum_pieces(parts_, mailbox_.buffer()));
}

void Lane::launch(bool propto) {
  const DeviceLock lock;
  if (sent_() != pinned_.buffer())
    queue_.enqueueWriteBuffer(sent_, CL_FALSE, 0, sweep->values * sizeof(double), values());
  for (cl::Kernel& each : of_rows_)
    each.setArg(CONSTANTS_ARGUMENT, propto ? 0 : int(Rows::CONSTANTS));
  for (Launch& each : launches_) each.enqueue(queue_);
  queue_.flush();
  mailbox_.expect();
}

const Eigen::VectorXd& Lane::wait() { return mailbox_.collect(); }

}  // namespace stanforge
