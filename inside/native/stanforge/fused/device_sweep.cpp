#include <stanforge/device/card_memory.hpp>
#include <stanforge/fused/device_sweep.hpp>

namespace stanforge {
namespace {

constexpr long GPU_SURVEYORS = 1 << 16, CPU_SURVEYORS = 64;
// The numbers that all the surveyors' arrays should take together.
constexpr long SURVEY_TAPE = 8 << 20;
// The position of fused_survey's first data variable.
constexpr int SURVEY_DATA = 8;

}  // namespace

DeviceSweep::DeviceSweep(const SweepPlan& plan, const Inputs& inputs, int rows, Sharing& sharing)
    : Sweep(plan, inputs), sharing_(sharing) {
  const DeviceLock lock;
  Device& device = Device::current();
  CompiledSweep& made = *compiled_;
  for (const SweepPlan::Input& each : plan.inputs) {
    const SweepInput& given = inputs[each.number];
    if (each.is_fixed && each.rank)
      made.data.push_back(given.copy && given.copy->get() ? *given.copy : device.unused);
    made.identity += std::to_string(given.digest) + " ";
  }
  made.values = values_.size();
  made.rows = rows;
  made.known = device.filled(known_.data(), known_.size() * sizeof(double));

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
  made.identity.append(reinterpret_cast<const char*>(known_.data()),
                       known_.size() * sizeof(double));
  number_ = sharing.add(compiled_);
}

Counts DeviceSweep::survey(cl::Kernel& kernel, const std::vector<int>& table,
                           const cl::Buffer& places) {
  Device& device = Device::current();
  const cl::CommandQueue& queue = stan::math::opencl_context.queue();
  return counts_from([&](int longest) {
    const long room = long(plan_.surveyed_arrays) * longest;
    const long wanted =
        std::min({long(compiled_->rows), device.units ? GPU_SURVEYORS : CPU_SURVEYORS,
                  1 + SURVEY_TAPE / (1 + room)});
    const long groups = divide_up(wanted, device.row_group);
    const int surveyors = groups * device.row_group;
    Eigen::MatrixXi reports(1 + 2 * plan_.counts + plan_.reads.size(), surveyors);
    const std::size_t bytes = reports.size() * sizeof(int);
    const cl::Buffer given = device.filled(table.data(), table.size() * sizeof(int)),
                     found = device.allocate(bytes),
                     tape = device.allocate(room * surveyors * sizeof(double));
    set_arguments(kernel, compiled_->rows, surveyors, longest, compiled_->known, given, found,
                  places, tape);
    Launch(kernel, groups, device.row_group).enqueue(queue);
    queue.enqueueReadBuffer(found, CL_TRUE, 0, bytes, reports.data());
    return reports;
  });
}

}  // namespace stanforge
