#include <stanforge/device/card_memory.hpp>
#include <stanforge/fused/sweep.hpp>
#include <numeric>

namespace stanforge {
namespace {

// A work-item's budgets: registers for derivatives, and numbers in its arrays.
constexpr int MOST_SUMS = 64;
constexpr long MOST_KEPT = 2048;
constexpr int GPU_SURVEYORS = 1 << 16, CPU_SURVEYORS = 64;
// The position of fused_survey's first data variable.
constexpr int SURVEY_DATA = 5;

std::string define(const std::string& name, long value, int number = -1) {
  const std::string suffix = number < 0 ? "" : "_" + std::to_string(number);
  return "#define " + name + suffix + " " + std::to_string(value) + "\n";
}

int surveyors(const Device& device) { return device.units ? GPU_SURVEYORS : CPU_SURVEYORS; }

// The survey does not yet know its arrays' sizes, so each is as long as can be.
long kept_by_survey(std::string_view source) {
  long kept = 0;
  for (std::size_t at = 0; (at = source.find("[LONGEST]", at)) != source.npos; at++)
    kept += LONGEST;
  return kept;
}

double product_of(const std::vector<int>& which, const std::vector<int>& counts) {
  double product = 1;
  for (int each : which) product *= std::max(1, counts[each]);
  return product;
}

}  // namespace

// Where the kernel leaves each derivative. The row compiler's rows.cl explains the names.
// The parts are a record for each work-group, and then the rows of slopes.
struct Sweep::Layout {
  Layout(const SweepPlan& plan, const std::vector<int>& offsets, const Counts& counts) {
    const int inputs = plan.inputs.size();
    const auto size = [&](int input) { return offsets[input + 1] - offsets[input]; };
    std::vector<int> by_size(inputs), held(inputs);
    std::iota(by_size.begin(), by_size.end(), 0);
    std::stable_sort(by_size.begin(), by_size.end(),
                     [&](int a, int b) { return size(a) < size(b); });
    for (int input : by_size) {
      const int most = plan.inputs[input].most_held;
      const bool fits = size(input) <= most && int(record.size()) + size(input) <= MOST_SUMS;
      if (most && (fits || size(input) <= 1)) {
        held[input] = record.size();
        for (int j = 0; j < size(input); j++) record.push_back(offsets[input] + j);
      }
      macros +=
          define("HELD", held[input], input) + define("SIZE", held[input] ? size(input) : 0, input);
    }
    sums = record.size();
    macros += define("SUMS", sums);
    for (int n = 0; n < plan.counts; n++) {
      table.push_back(std::max(1, counts.most[n]));
      macros += define("MOST", table[n], n) +
                define("EXACT", counts.least[n] == table[n] && counts.most[n] == table[n], n);
    }
    for (std::size_t n = 0; n < plan.reads.size(); n++) {
      const SweepPlan::Read& read = plan.reads[n];
      macros +=
          define("FIRST", std::min<double>(slopes, INT_MAX), n) + define("WIDE", record.size(), n);
      table.push_back(held[read.input] ? -1 : std::min<double>(slopes, INT_MAX));
      if (held[read.input]) continue;
      slopes += read.is_product ? 2 : product_of(read.loops, counts.most);
      const int own_blocks = read.is_product ? divide_up(size(read.input), WIDE_BLOCK) : 0;
      blocks = std::max(blocks, own_blocks);
      for (int j = 0; j < own_blocks * WIDE_BLOCK; j++) {
        record.push_back(j < size(read.input) ? offsets[read.input] + j : -1);
      }
    }
    macros += define("RECORD", record.size()) + define("BLOCKS", blocks);
  }

  std::vector<int> record = {0};  // the total to which each of a record's numbers belongs
  std::vector<int> table;         // for the survey
  double slopes = 0;
  int sums, blocks = 0;
  std::string macros;
};

Sweep::Sweep(const SweepPlan& plan, const char* functions, const Inputs& inputs, int rows,
             Sharing& sharing)
    : plan_(plan), offsets_{1}, sharing_(sharing) {
  const DeviceLock lock;
  Device& device = Device::current();
  CompiledSweep& made = *compiled_;
  std::vector<double> known;
  for (const SweepPlan::Input& each : plan.inputs) {
    const SweepInput& given = inputs[each.number];
    if (each.is_fixed && each.rank) made.data.push_back(given.copy() ? given.copy : device.unused);
    made.identity += std::to_string(given.digest) + " ";
    known.push_back(!each.is_fixed ? offsets_.back() : given.values.size() ? given.values[0] : 0);
    for (int d = 0; d < each.rank; d++)
      known.push_back(d < int(given.sizes.size()) ? given.sizes[d] : 0);
    offsets_.push_back(offsets_.back() + (each.is_fixed ? 0 : each.rank ? given.values.size() : 1));
  }
  values_.setZero(offsets_.back());
  made.rows = rows;
  made.values = values_.size();
  made.known = device.filled(known.data(), known.size() * sizeof(double));

  claim_private_memory(kept_by_survey(plan.survey) * sizeof(double));
  cl::Kernel surveying(device.program(std::string(functions) + plan.survey, device.row_group,
                                      define("SURVEYORS", surveyors(device))),
                       "fused_survey");
  made.set_data(surveying, SURVEY_DATA);
  const Counts counts =
      survey(surveying, std::vector(plan.counts + plan.reads.size(), -1), device.unused);
  const Layout layout(plan, offsets_, counts);
  double kept = 0;
  for (const std::vector<int>& array : plan.arrays) kept += product_of(array, counts.most);
  if (kept > MOST_KEPT) throw Unfusable{"the loops within a row are too long"};
  claim_private_memory(kept * sizeof(double));
  const int width = layout.blocks * WIDE_BLOCK;
  const int column_chunk = device.chunk(rows, width, std::max(1, layout.blocks));
  const double steps = std::accumulate(counts.most.begin(), counts.most.end(), 1 + kept / 4);
  const int chunk = device.chunk(rows, std::max(width, 16), 1, steps);
  const long pieces = divide_up(rows, column_chunk);
  const long groups = divide_up(rows, chunk), records = groups * layout.record.size();
  if (records + layout.slopes * rows > INT_MAX)
    throw Unfusable{"the rows read too many parameters"};

  std::vector<int> places(records + long(layout.slopes) * rows, -1);
  for (long group = 0; group < groups; group++) {
    const int used = group < pieces ? layout.record.size() : layout.sums;
    std::copy_n(layout.record.begin(), used, &places[group * layout.record.size()]);
  }
  if (const std::size_t bytes = (places.size() - records) * sizeof(int)) {
    const cl::Buffer found = device.filled(&places[records], bytes);
    survey(surveying, layout.table, found);
    stan::math::opencl_context.queue().enqueueReadBuffer(found, CL_TRUE, 0, bytes,
                                                         &places[records]);
  }
  made.sums.emplace(std::move(places), values_.size());
  made.use_of_parts = width           ? Mailbox::READ_BACK
                      : layout.slopes ? Mailbox::WRITTEN
                                      : Mailbox::WRITTEN_ONCE;
  const std::string source = layout.macros + functions + plan.rows;
  made.program = device.program(source, device.row_group);
  made.steps = {{"fused_rows", groups, chunk, 0}};
  if (width)
    made.steps.push_back({"fused_columns", pieces * layout.blocks, column_chunk, int(groups)});
  made.identity += std::to_string(rows) + source;
  made.identity.append(reinterpret_cast<const char*>(known.data()), known.size() * sizeof(double));
  number_ = sharing.add(compiled_);
}

Sweep::Counts Sweep::survey(cl::Kernel& kernel, const std::vector<int>& table,
                            const cl::Buffer& places) const {
  Device& device = Device::current();
  const long groups = divide_up(std::min(compiled_->rows, surveyors(device)), device.row_group);
  Eigen::MatrixXi reports(1 + 2 * plan_.counts, groups * device.row_group);
  const std::size_t bytes = reports.size() * sizeof(int);
  const cl::Buffer given = device.filled(table.data(), table.size() * sizeof(int)),
                   found = device.allocate(bytes);
  set_arguments(kernel, compiled_->rows, compiled_->known, given, found, places);
  Launch(kernel, groups, device.row_group).enqueue(stan::math::opencl_context.queue());
  stan::math::opencl_context.queue().enqueueReadBuffer(found, CL_TRUE, 0, bytes, reports.data());
  if (!reports.row(0).all()) {
    throw Unfusable{"an index can be out of range, or a row has an array or a while loop of over " +
                    std::to_string(LONGEST) + " steps"};
  }
  Counts counts;
  for (int n = 0; n < plan_.counts; n++) {
    counts.least.push_back(reports.row(1 + 2 * n).minCoeff());
    counts.most.push_back(reports.row(2 + 2 * n).maxCoeff());
  }
  return counts;
}

void Sweep::launch(const Inputs& inputs, bool propto) {
  for (std::size_t at = 0; at < plan_.inputs.size(); at++) {
    const Eigen::VectorXd& given = inputs[plan_.inputs[at].number].values;
    if (given.size() == offsets_[at + 1] - offsets_[at])
      values_.segment(offsets_[at], given.size()) = given;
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
  for (std::size_t at = 0; at < plan_.inputs.size(); at++) {
    const std::unique_ptr<Argument>& argument = inputs[plan_.inputs[at].number].argument;
    // Another sweep may have taken what stands in a branch that this one never follows.
    const bool is_used = argument && argument->size() == offsets_[at + 1] - offsets_[at];
    if (is_used && plan_.inputs[at].most_held)
      argument->connect(result, totals_->data() + offsets_[at]);
  }
}

}  // namespace stanforge
