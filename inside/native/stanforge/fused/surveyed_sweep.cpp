#include <stanforge/device/card_memory.hpp>
#include <stanforge/fused/surveyed_sweep.hpp>

namespace stanforge {
namespace {

constexpr long GPU_SURVEYORS = 1 << 16, CPU_SURVEYORS = 64;
// The numbers that all the surveyors' arrays should take together.
constexpr long SURVEY_TAPE = 8 << 20;
// The position of fused_survey's first data variable.
constexpr int SURVEY_DATA = 8;

}  // namespace

CompiledSweep::Kernels SurveyedSweep::arguments_of(const SweepPlan& plan, int rows) const {
  const Device& device = Device::current();
  CompiledSweep::Kernels made;
  for (const SweepPlan::Input& each : plan.inputs) {
    const std::optional<cl::Buffer>& copy = inputs_[each.number].copy;
    if (each.is_fixed && each.rank)
      made.data.push_back(copy && copy->get() ? *copy : device.unused);
  }
  const std::vector<double> known = known_of(plan);
  made.known = device.filled(known.data(), known.size() * sizeof(double));
  made.rows = rows;
  return made;
}

std::string SurveyedSweep::switches_of(const SweepPlan& plan) const {
  std::string switches;
  for (std::size_t at = 0; at < plan.inputs.size(); at++) {
    const double* value = inputs_[plan.inputs[at].number].values;
    if (plan.inputs[at].is_switch)
      switches += "#define SWITCH_" + std::to_string(at) + (value && *value ? " 1\n" : " 0\n");
  }
  return switches;
}

void SurveyedSweep::claim_room(const SweepPlan& plan, const Layout& layout) {
  if (layout.tape > INT_MAX) throw Unfusable{plan.region, "the loops within a row are too long"};
  claim_private_memory(layout.private_numbers * sizeof(double));
}

Counts SurveyedSweep::survey(const SweepPlan& plan, const CompiledSweep::Kernels& kernels) {
  const std::vector<int> nothing_yet(plan.counts + plan.reads.size(), -1);
  return survey(plan, kernels, nothing_yet, Device::current().unused);
}

Counts SurveyedSweep::survey(const SweepPlan& plan, const CompiledSweep::Kernels& kernels,
                             const std::vector<int>& table, const cl::Buffer& places) {
  Device& device = Device::current();
  const cl::CommandQueue& queue = stan::math::opencl_context.queue();
  cl::Kernel kernel(device.program(plan.functions + plan.survey, device.row_group), "fused_survey");
  kernels.set_data(kernel, SURVEY_DATA);
  return counts_from(plan, [&](int longest) {
    const long room = long(plan.surveyed_arrays) * longest;
    const long wanted = std::min({long(kernels.rows), device.units ? GPU_SURVEYORS : CPU_SURVEYORS,
                                  1 + SURVEY_TAPE / (1 + room)});
    const long groups = divide_up(wanted, device.row_group);
    const int surveyors = groups * device.row_group;
    Eigen::MatrixXi reports(1 + 2 * plan.counts + plan.reads.size(), surveyors);
    const std::size_t bytes = reports.size() * sizeof(int);
    const cl::Buffer given = device.filled(table.data(), table.size() * sizeof(int)),
                     found = device.allocate(bytes),
                     tape = device.allocate(room * surveyors * sizeof(double));
    set_arguments(kernel, kernels.rows, surveyors, longest, kernels.known, given, found, places,
                  tape);
    Launch(kernel, groups, device.row_group).enqueue(queue);
    queue.enqueueReadBuffer(found, CL_TRUE, 0, bytes, reports.data());
    return reports;
  });
}

}  // namespace stanforge
