#include <stanforge/fused/host_sweep.hpp>

namespace stanforge {

HostSweep::HostSweep(const SweepPlan& plan, const Inputs& inputs, int rows, HostKernels kernels)
    : Sweep(inputs),
      plan_(plan),
      kernels_(kernels),
      values_(plan.inputs.size()),
      totals_(plan.inputs.size()) {
  spans_of(plan);
  known_ = known_of(plan);
  scratch_.resize(totals_count_);
  for (const SweepPlan::Input& each : plan.inputs) {
    const auto& bytes = inputs[each.number].bytes;
    if (each.is_fixed && each.rank) data_.push_back(bytes ? bytes->data() : nullptr);
  }
  call_.rows = rows;
  call_.known = known_.data();
  call_.values = values_.data();
  call_.data = data_.data();
  call_.totals = totals_.data();
  const Counts counts = counts_from(plan, [&](int longest) {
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
    if (starts_.back() + size > INT_MAX)
      throw Unfusable{plan.region, "the loops within a row are too long"};
    starts_.push_back(starts_.back() + size);
  }
  tape_.assign(starts_.back(), 0);
  call_.most = most_.data();
  call_.tape = tape_.data();
  call_.starts = starts_.data();
}

// The weight of these sums is known to be 1.
bool HostSweep::adds_in_place(int input) const {
  return (plan_.is_deferred || plan_.is_stage) && is_there(input) && inputs_[input].adjoints;
}

void HostSweep::launch(bool propto) {
  call_.constants = propto ? 0 : Rows::CONSTANTS;
  sum_.reset();
}

double HostSweep::wait() {
  if (sum_) return *sum_;
  static const double nothing = 0;
  for (std::size_t at = 0; at < plan_.inputs.size(); at++) {
    if (plan_.inputs[at].is_fixed) continue;
    const int input = plan_.inputs[at].number;
    const Span& span = spans_[input];
    values_[at] = is_there(input) ? inputs_[input].values : &nothing;
    totals_[at] = adds_in_place(input) ? inputs_[input].adjoints
                                       : crew::zero(scratch_.data() + span.first, span.size);
  }
  return sum_.emplace(kernels_.rows(call_));
}

void HostSweep::pass_on(double weight) const {
  for (const auto& [input, span] : spans_) {
    if (is_there(input) && !adds_in_place(input))
      inputs_[input].gain(weight, scratch_.data() + span.first);
  }
}

}  // namespace stanforge
