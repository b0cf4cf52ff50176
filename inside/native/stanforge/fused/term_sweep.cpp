#include <stanforge/fused/term_sweep.hpp>

namespace stanforge {
namespace {

// The position of fused_terms's first data variable.
constexpr int TERMS_DATA = 11;

}  // namespace

TermSweep::TermSweep(const SweepPlan& plan, const Inputs& inputs, int rows)
    : SurveyedSweep(inputs), plan_(plan) {
  Device& device = Device::current();
  const std::vector<Span> spans = spans_of(plan);
  kernels_ = arguments_of(plan, rows);
  const Counts counts = survey(plan, kernels_);
  const Layout layout(plan, spans, counts, rows);
  claim_room(plan, layout);
  chunk_ = layout.chunk;
  has_tape_ = layout.tape;
  kernels_.items = layout.items;
  const std::string source = plan.functions + switches_of(plan) + layout.macros + plan.rows;
  kernel_ = cl::Kernel(device.program(source, layout.items), "fused_terms");
  kernels_.set_data(kernel_, TERMS_DATA);
  queue_ = device.new_queue();
  tape_ = device.allocate(layout.tape * sizeof(double));
  const int no = 0;
  failed_ = device.filled(&no, sizeof no);
  values_.setZero(stride());
  terms_.resize(rows);
  sent_ = device.allocate(stride() * sizeof(double));
  found_ = device.allocate(rows * sizeof(double));
}

void TermSweep::copy_values(double* to) const {
  for (const auto& [input, span] : spans_) {
    if (is_there(input)) std::copy_n(inputs_[input].values, span.size, to + span.first);
  }
}

// The tape has room for one draw.
bool TermSweep::run(Part part, const cl::Buffer& values, const cl::Buffer& terms) {
  const DeviceLock lock;
  const int together = has_tape_ ? 1 : part.draws;
  const long groups = divide_up(part.end_row - part.first_row, chunk_) * together;
  Launch& launch = launches_.try_emplace(groups, kernel_, groups, kernels_.items).first->second;
  for (int done = 0; done < part.draws; done += together) {
    set_arguments(kernel_, part.first_row, part.end_row, chunk_, done, part.draws, int(stride()),
                  kernels_.known, values, terms, failed_, tape_);
    launch.enqueue(queue_);
  }
  int has_failed;
  const int no = 0;
  queue_.enqueueReadBuffer(failed_, CL_TRUE, 0, sizeof has_failed, &has_failed);
  if (has_failed) queue_.enqueueWriteBuffer(failed_, CL_TRUE, 0, sizeof no, &no);
  return !has_failed;
}

void TermSweep::launch(bool) {
  if (intercepts && plan_.is_fetched) throw Intercepted{*this};
  if (intercepts && plan_.only_checks) return;
  copy_values(values_.data());
  const DeviceLock lock;
  queue_.enqueueWriteBuffer(sent_, CL_FALSE, 0, stride() * sizeof(double), values_.data());
  sum_ = run({0, rows(), 1}, sent_, found_) ? 0 : NAN;
  if (sum_ || plan_.only_checks) return;
  queue_.enqueueReadBuffer(found_, CL_TRUE, 0, rows() * sizeof(double), terms_.data());
  if (!plan_.is_fetched) sum_ = terms_.sum();
}

}  // namespace stanforge
