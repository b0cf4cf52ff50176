#include <stanforge/device/lane.hpp>

namespace stanforge {
namespace {

// The positions of fused_rows's `constants`, and of its first data variable.
constexpr int CONSTANTS_ARGUMENT = 2, ROWS_DATA = 7;

// Whether the kernels should read the values from the host's memory, which saves a call. Each unit
// fetches them for itself: an H200 takes 20 microseconds longer for 10 values, and 35 for 500.
bool reads_in_place(int values) {
  const Device& device = Device::current();
  return device.is_pocl && (!device.units || (device.has_slow_calls && values <= 1024));
}

}  // namespace

void CompiledSweep::set_data(cl::Kernel& kernel, int first) const {
  for (const cl::Buffer& each : data) kernel.setArg(first++, each);
}

Lane::Lane(std::shared_ptr<const CompiledSweep> given, const cl::CommandQueue& queue)
    : sweep(std::move(given)),
      queue_(queue),
      values_(reads_in_place(sweep->values) ? sweep->values : 0, queue),
      sent_(values_ ? values_.buffer : Device::current().allocate(sweep->values * sizeof(double))),
      mailbox_(sweep->sums->places, sweep->values,
               sweep->sums->has_pieces() ? Mailbox::WRITTEN_ONCE : sweep->use_of_parts, queue) {
  const OrderedSums& sums = *sweep->sums;
  parts_ = sums.has_pieces() ? Device::current().allocate(sums.parts * sizeof(double))
                             : mailbox_.buffer();
  tape_ = Device::current().allocate(sweep->tape * sizeof(double));
  for (const CompiledSweep::Step& step : sweep->steps) {
    cl::Kernel kernel(sweep->program, step.kernel);
    set_arguments(kernel, sweep->rows, step.chunk, step.third, sweep->known, sent_, parts_, tape_);
    sweep->set_data(kernel, ROWS_DATA);
    launches_.emplace_back(kernel, step.groups, sweep->items);
  }
  if (sums.has_pieces()) launches_.push_back(sums.sum_pieces(parts_, mailbox_.buffer()));
}

void Lane::launch(const double* values, bool propto) {
  const DeviceLock lock;
  if (values_) {
    std::copy_n(values, sweep->values, values_.numbers);
  } else {
    queue_.enqueueWriteBuffer(sent_, CL_FALSE, 0, sweep->values * sizeof(double), values);
  }
  launches_[0].kernel.setArg(CONSTANTS_ARGUMENT, propto ? 0 : int(Rows::CONSTANTS));
  for (Launch& each : launches_) each.enqueue(queue_);
  queue_.flush();
  mailbox_.expect();
}

const Eigen::VectorXd& Lane::wait() { return mailbox_.collect(); }

}  // namespace stanforge
