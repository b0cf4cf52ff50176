#include <stanforge/lane.hpp>

namespace stanforge {
namespace {

// The positions of fused_rows's `constants`, and of its first data variable.
constexpr int CONSTANTS_ARGUMENT = 2, ROWS_DATA = 6;

}  // namespace

void CompiledSweep::set_data(cl::Kernel& kernel, int first) const {
  for (const cl::Buffer& each : data) kernel.setArg(first++, each);
}

Lane::Lane(std::shared_ptr<const CompiledSweep> given, const cl::CommandQueue& queue)
    : sweep(std::move(given)),
      queue_(queue),
      sent_(Device::current().allocate(sweep->values * sizeof(double))),
      mailbox_(sweep->sums->places, sweep->values, sweep->sums->has_pieces() || !sweep->reads_parts,
               queue) {
  const OrderedSums& sums = *sweep->sums;
  parts_ = sums.has_pieces() ? Device::current().allocate(sums.parts * sizeof(double))
                             : mailbox_.buffer();
  for (const CompiledSweep::Step& step : sweep->steps) {
    cl::Kernel kernel(sweep->program, step.kernel);
    set_arguments(kernel, sweep->rows, step.chunk, step.third, sweep->known, sent_, parts_);
    sweep->set_data(kernel, ROWS_DATA);
    launches_.push_back({kernel, step.groups});
  }
  if (sums.has_pieces()) launches_.push_back(sums.sum_pieces(parts_, mailbox_.buffer()));
}

void Lane::launch(const double* values, bool propto) {
  const DeviceLock lock;
  turn_.emplace();
  queue_.enqueueWriteBuffer(sent_, CL_FALSE, 0, sweep->values * sizeof(double), values);
  launches_[0].kernel.setArg(CONSTANTS_ARGUMENT, propto ? 0 : int(Rows::CONSTANTS));
  const int items = Device::current().row_group;
  const cl::Event before = std::move(last_);
  for (const Launch& each : launches_) {
    queue_.enqueueNDRangeKernel(each.kernel, cl::NullRange, each.groups * items, items, nullptr,
                                &each == &launches_.back() ? &last_ : nullptr);
  }
  queue_.flush();
  // PoCL frees finished commands only when it is asked to wait. Meanwhile the device has work.
  if (before()) before.wait();
  mailbox_.expect();
}

const Eigen::VectorXd& Lane::wait() {
  const Eigen::VectorXd& totals = mailbox_.collect();
  turn_.reset();
  return totals;
}

}  // namespace stanforge
