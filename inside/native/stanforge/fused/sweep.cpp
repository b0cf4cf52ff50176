#include <stanforge/device/card_memory.hpp>
#include <stanforge/fused/sweep.hpp>

namespace stanforge {
namespace {

constexpr long GPU_SURVEYORS = 1 << 16, CPU_SURVEYORS = 64;
// The numbers that all the surveyors' arrays should take together.
constexpr long SURVEY_TAPE = 8 << 20;
// The position of fused_survey's first data variable.
constexpr int SURVEY_DATA = 8;

}  // namespace

Sweep::Sweep(const SweepPlan& plan, const Inputs& inputs, int rows, Sharing& sharing)
    : plan_(plan), sharing_(sharing) {
  const DeviceLock lock;
  Device& device = Device::current();
  CompiledSweep& made = *compiled_;
  std::vector<double> known;
  made.values = 1;
  for (const SweepPlan::Input& each : plan.inputs) {
    const SweepInput& given = inputs[each.number];
    if (each.is_fixed && each.rank) made.data.push_back(given.copy() ? given.copy : device.unused);
    made.identity += std::to_string(given.digest) + " ";
    known.push_back(!each.is_fixed ? made.values : given.values.size() ? given.values[0] : 0);
    for (int d = 0; d < each.rank; d++)
      known.push_back(d < int(given.sizes.size()) ? given.sizes[d] : 0);
    const int size = each.is_fixed ? 0 : each.rank ? given.values.size() : 1;
    spans_.push_back({made.values, size, given.sizes.empty() ? size : given.sizes[0]});
    made.values += size;
  }
  values_.setZero(made.values);
  made.rows = rows;
  made.known = device.filled(known.data(), known.size() * sizeof(double));

  cl::Kernel surveying(device.program(plan.survey, device.row_group), "fused_survey");
  made.set_data(surveying, SURVEY_DATA);
  const Counts counts =
      survey(surveying, std::vector(plan.counts + plan.reads.size(), -1), device.unused);
  const Layout layout(plan, spans_, counts, rows);
  const long pieces = divide_up(rows, layout.column_chunk), groups = divide_up(rows, layout.chunk);
  const long records = groups * layout.record.size();
  if (layout.tape > INT_MAX) throw Unfusable{"the loops within a row are too long"};
  if (records + layout.slopes * rows > INT_MAX)
    throw Unfusable{"the rows read too many parameters"};
  claim_private_memory(layout.private_numbers * sizeof(double));

  std::vector<int> places(records + long(layout.slopes) * rows, -1);
  for (long group = 0; group < groups; group++) {
    const int used = group < pieces ? layout.record.size() : layout.own_sums;
    std::copy_n(layout.record.begin(), used, &places[group * layout.record.size()]);
  }
  if (const std::size_t bytes = (places.size() - records) * sizeof(int)) {
    const cl::Buffer found = device.filled(&places[records], bytes);
    survey(surveying, layout.table, found);
    stan::math::opencl_context.queue().enqueueReadBuffer(found, CL_TRUE, 0, bytes,
                                                         &places[records]);
  }
  made.sums.emplace(std::move(places), values_.size());
  made.use_of_parts = layout.blocks   ? Mailbox::READ_BACK
                      : layout.slopes ? Mailbox::WRITTEN
                                      : Mailbox::WRITTEN_ONCE;
  const std::string source = layout.macros + plan.rows;
  made.items = layout.items;
  made.tape = layout.tape;
  made.program = device.program(source, layout.items);
  made.steps = {{"fused_rows", groups, layout.chunk, 0}};
  if (layout.blocks)
    made.steps.push_back(
        {"fused_columns", pieces * layout.blocks, layout.column_chunk, int(groups)});
  made.identity += std::to_string(rows) + source;
  made.identity.append(reinterpret_cast<const char*>(known.data()), known.size() * sizeof(double));
  number_ = sharing.add(compiled_);
}

// A surveyor stops at an array that has too little room, having measured it. It then starts again.
Counts Sweep::survey(cl::Kernel& kernel, const std::vector<int>& table, const cl::Buffer& places) {
  Device& device = Device::current();
  const cl::CommandQueue& queue = stan::math::opencl_context.queue();
  const long room = long(plan_.surveyed_arrays) * longest_;
  const long wanted = std::min({long(compiled_->rows), device.units ? GPU_SURVEYORS : CPU_SURVEYORS,
                                1 + SURVEY_TAPE / (1 + room)});
  const long groups = divide_up(wanted, device.row_group);
  const int surveyors = groups * device.row_group, first_read = 1 + 2 * plan_.counts;
  Eigen::MatrixXi reports(first_read + plan_.reads.size(), surveyors);
  const std::size_t bytes = reports.size() * sizeof(int);
  const cl::Buffer given = device.filled(table.data(), table.size() * sizeof(int)),
                   found = device.allocate(bytes),
                   tape = device.allocate(room * surveyors * sizeof(double));
  set_arguments(kernel, compiled_->rows, surveyors, longest_, compiled_->known, given, found,
                places, tape);
  Launch(kernel, groups, device.row_group).enqueue(queue);
  queue.enqueueReadBuffer(found, CL_TRUE, 0, bytes, reports.data());
  Counts counts;
  for (int n = 0; n < plan_.counts; n++) {
    counts.least.push_back(reports.row(1 + 2 * n).minCoeff());
    counts.most.push_back(reports.row(2 + 2 * n).maxCoeff());
  }
  for (int n = first_read; n < reports.rows(); n++)
    counts.is_reached.push_back(reports.row(n).any());
  if (reports.row(0).all()) return counts;
  const int most = room ? *std::max_element(counts.most.begin(), counts.most.end()) : 0;
  if (most <= longest_)
    throw Unfusable{"an index can be out of range, or a while loop does not end"};
  longest_ = std::min<long>(std::max<long>(most, 2L * longest_), INT_MAX);
  return survey(kernel, table, places);
}

void Sweep::launch(const Inputs& inputs, bool propto) {
  for (std::size_t at = 0; at < spans_.size(); at++) {
    const Eigen::VectorXd& given = inputs[plan_.inputs[at].number].values;
    if (given.size() == spans_[at].size) values_.segment(spans_[at].first, given.size()) = given;
  }
  totals_ = nullptr;
  sharing_.launch(number_, values_.data(), propto);
}

double Sweep::wait() {
  if (!totals_) {
    totals_ = &sharing_.wait(number_);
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
