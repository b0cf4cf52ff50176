#include <stanforge/fused/host_sweep.hpp>

namespace stanforge {

HostSweep::HostSweep(const SweepPlan& plan, const Inputs& inputs, int rows, HostKernels kernels)
    : Sweep(plan, inputs), kernels_(kernels), sums_(values_.size()) {
  for (const SweepPlan::Input& each : plan.inputs) {
    const auto& bytes = inputs[each.number].bytes;
    if (each.is_fixed && each.rank) data_.push_back(bytes ? bytes->data() : nullptr);
  }
  call_.rows = rows;
  call_.known = known_.data();
  call_.values = values_.data();
  call_.data = data_.data();
  call_.totals = sums_.data();
  const Counts counts = counts_from([&](int longest) {
    Eigen::MatrixXi report(1 + 2 * plan.counts + plan.reads.size(), 1);
    tape_.resize(long(plan.surveyed_arrays) * longest);
    call_.longest = longest;
    call_.tape = tape_.data();
    call_.report = report.data();
    kernels.survey(call_);
    return report;
  });
  most_ = counts.most;
  for (const std::vector<int>& array : plan.arrays) {
    double size = 1;
    for (int each : array) size *= std::max(1, most_[each]);
    if (starts_.back() + size > INT_MAX) throw Unfusable{"the loops within a row are too long"};
    starts_.push_back(starts_.back() + size);
  }
  tape_.assign(starts_.back(), 0);
  call_.most = most_.data();
  call_.tape = tape_.data();
  call_.starts = starts_.data();
}

void HostSweep::start(bool propto) {
  call_.constants = propto ? 0 : Rows::CONSTANTS;
  sums_.setZero();
  kernels_.rows(call_);
}

}  // namespace stanforge
