#include <stanforge/fused/sweep.hpp>

namespace stanforge {

Sweep::Sweep(const SweepPlan& plan, const Inputs& inputs) : plan_(plan) {
  int values = 1;
  for (const SweepPlan::Input& each : plan.inputs) {
    const SweepInput& given = inputs[each.number];
    known_.push_back(!each.is_fixed ? values : given.values.size() ? given.values[0] : 0);
    for (int d = 0; d < each.rank; d++)
      known_.push_back(d < int(given.sizes.size()) ? given.sizes[d] : 0);
    const int size = each.is_fixed ? 0 : each.rank ? given.values.size() : 1;
    spans_.push_back({values, size, given.sizes.empty() ? size : given.sizes[0]});
    values += size;
  }
  values_.setZero(values);
}

// A surveyor stops at an array that has too little room, having measured it. It then starts again.
Counts Sweep::counts_from(const Survey& survey) {
  const Eigen::MatrixXi reports = survey(longest_);
  Counts counts;
  for (int n = 0; n < plan_.counts; n++) {
    counts.least.push_back(reports.row(1 + 2 * n).minCoeff());
    counts.most.push_back(reports.row(2 + 2 * n).maxCoeff());
  }
  for (int n = 1 + 2 * plan_.counts; n < reports.rows(); n++)
    counts.is_reached.push_back(reports.row(n).any());
  if (reports.row(0).all()) return counts;
  const int most =
      plan_.surveyed_arrays ? *std::max_element(counts.most.begin(), counts.most.end()) : 0;
  if (most <= longest_)
    throw Unfusable{"an index can be out of range, or a while loop does not end"};
  longest_ = std::min<long>(std::max<long>(most, 2L * longest_), INT_MAX);
  return counts_from(survey);
}

void Sweep::launch(const Inputs& inputs, bool propto) {
  for (std::size_t at = 0; at < spans_.size(); at++) {
    const Eigen::VectorXd& given = inputs[plan_.inputs[at].number].values;
    if (given.size() == spans_[at].size) values_.segment(spans_[at].first, given.size()) = given;
  }
  totals_ = nullptr;
  start(propto);
}

double Sweep::wait() {
  if (!totals_) {
    totals_ = &finish();
    is_finite_ = (*totals_ * 0).sum() == 0;  // allFinite() is not vectorised
  }
  return (*totals_)[0];
}

void Sweep::connect(const Inputs& inputs, const var& result) const {
  for (std::size_t at = 0; at < spans_.size(); at++) {
    const std::unique_ptr<Argument>& argument = inputs[plan_.inputs[at].number].argument;
    // Another sweep may have taken what stands in a branch that this one never follows.
    const bool is_used = argument && argument->size() == spans_[at].size;
    if (is_used && plan_.inputs[at].most_held)
      argument->connect(result, totals_->data() + spans_[at].first);
  }
}

}  // namespace stanforge
