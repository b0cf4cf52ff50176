#include <stanforge/fused/device_sweep.hpp>
#include <set>
#include <sstream>

namespace stanforge {
namespace {

// Those of the places that are among `count` from `first` on, counted from there. The rest are -1.
std::vector<int> only(std::vector<int> places, int first, int count) {
  for (int& each : places) each = each >= first && each < first + count ? each - first : -1;
  return places;
}

}  // namespace

DeviceSweep::DeviceSweep(const std::vector<Member>& members, const Inputs& inputs, Shelf& shelf,
                         Sharing& sharing)
    : SurveyedSweep(inputs), sharing_(sharing) {
  const DeviceLock lock;
  auto prepared = std::tie(compiled_, spans_, sent_);
  auto& kept = shelf.place<decltype(std::tuple(compiled_, spans_, sent_))>(name_of(members));
  if (kept) {
    prepared = *kept;
  } else {
    prepare(members);
  }
  number_ = sharing.add(compiled_);
  if (!kept) kept = prepared;
}

// All that prepare() reads. Threads differ in it only if their points have led down other branches.
std::string DeviceSweep::name_of(const std::vector<Member>& members) const {
  std::ostringstream name;
  name << std::hexfloat;
  for (const auto& [plan, rows] : members) {
    name << "sweep " << &plan << ' ' << rows;
    for (const SweepPlan::Input& each : plan.inputs) {
      const SweepInput& given = inputs_[each.number];
      name << ", " << given.count() << ' ' << given.range().place << ' ' << given.digest;
      for (int size : given.sizes) name << ' ' << size;
      if (each.is_fixed && given.values) name << " = " << *given.values;
    }
  }
  return name.str();
}

// A stage's array never leaves the device. After the values that are sent stand the stages'
// elements, then their adjoints, and then as many zeros. Each stage runs first with those zeros as
// its weights, and last with the adjoints.
void DeviceSweep::prepare(const std::vector<Member>& members) {
  compiled_ = std::make_shared<CompiledSweep>();
  std::vector<Member> stages, sums;
  for (const Member& each : members)
    (each.plan.is_stage() && members.size() > 1 ? stages : sums).push_back(each);
  place_sent(members, stages);
  const int sent = compiled_->values = totals_count_;
  for (const Member& each : stages) span_of({each.plan.array, 1, false, false, 0});
  const int staged = totals_count_ - sent;
  for (const Member& each : stages) span_of({each.plan.weights, 1, false, false, 0});
  compiled_->unsent = 3 * staged;

  std::vector<int> places;
  const auto add_stages = [&](int shift, int first_dropped, int end) {
    const std::size_t first = places.size();
    for (const Member& each : stages) spans_[each.plan.weights].first += shift;
    add(stages, places);
    const auto is_dropped = [&](int it) { return it >= first_dropped && it < end; };
    std::replace_if(places.begin() + first, places.end(), is_dropped, -1);
  };
  const auto gather = [&](int from, int to) {
    if (staged) compiled_->kernels.back().gathering.emplace(only(places, from, staged), staged, to);
  };
  add_stages(staged, 1, sent);
  gather(sent + 2 * staged, sent);
  add(sums, places);
  gather(sent, sent + staged);
  add_stages(-staged, 0, 1);
  compiled_->sums.emplace(only(std::move(places), 0, sent), sent, staged);
}

// Parameters keep the order that they have in the point, so that neighbours are sent in one pass.
void DeviceSweep::place_sent(const std::vector<Member>& members,
                             const std::vector<Member>& stages) {
  std::set<int> passed;
  for (const Member& each : stages) passed.insert({each.plan.array, each.plan.weights});
  std::multimap<long, SweepPlan::Input> by_place;
  for (const Member& each : members) {
    for (const SweepPlan::Input& input : each.plan.inputs) {
      if (!input.is_fixed && passed.insert(input.number).second)
        by_place.emplace(inputs_[input.number].range().place, input);
    }
  }
  for (const auto& [place, input] : by_place) sent_.emplace_back(input.number, span_of(input));
}

void DeviceSweep::add(const std::vector<Member>& members, std::vector<int>& places) {
  std::vector<Draft> drafts;
  for (const Member& each : members) drafts.push_back(draft(each, places));
  for (CompiledSweep::Kernels& each : compile_together(std::move(drafts)))
    compiled_->kernels.push_back(std::move(each));
}

Draft DeviceSweep::draft(const Member& member, std::vector<int>& places) {
  const auto& [plan, rows] = member;
  Device& device = Device::current();
  CompiledSweep& whole = *compiled_;
  const std::vector<Span> spans = spans_of(plan);
  const std::vector<double> known = known_of(plan);
  const std::string switches = switches_of(plan);
  CompiledSweep::Kernels made = arguments_of(plan, rows);
  for (const SweepPlan::Input& each : plan.inputs)
    whole.identity += std::to_string(inputs_[each.number].digest) + " ";
  made.first_part = places.size();

  const Counts counts = survey(plan, made);
  const Layout layout(plan, spans, counts, rows);
  const long pieces = divide_up(rows, layout.column_chunk), groups = divide_up(rows, layout.chunk);
  const long first_slope = made.first_part + groups * layout.record.size();
  if (first_slope + layout.slopes * rows > INT_MAX)
    throw Unfusable{plan.region, "the rows read too many parameters"};
  claim_room(plan, layout);

  places.resize(first_slope + long(layout.slopes) * rows, -1);
  for (long group = 0; group < groups; group++) {
    const int used = group < pieces ? layout.record.size() : layout.own_sums;
    std::copy_n(layout.record.begin(), used,
                &places[made.first_part + group * layout.record.size()]);
  }
  if (const std::size_t bytes = (places.size() - first_slope) * sizeof(int)) {
    const cl::Buffer found = device.filled(&places[first_slope], bytes);
    survey(plan, made, layout.table, found);
    stan::math::opencl_context.queue().enqueueReadBuffer(found, CL_TRUE, 0, bytes,
                                                         &places[first_slope]);
  }
  const Mailbox::Use use = layout.blocks          ? Mailbox::READ_BACK
                           : layout.clears_slopes ? Mailbox::WRITTEN
                                                  : Mailbox::WRITTEN_ONCE;
  whole.use_of_parts = std::max(whole.use_of_parts, use);
  whole.tape = std::max<long>(whole.tape, layout.tape);
  made.items = layout.items;
  if (layout.slices) {
    const long tall = divide_up(rows, layout.slice_chunk);
    made.steps.push_back({"fused_slices", tall * layout.slices, layout.slice_chunk, 0});
  }
  made.steps.push_back({CompiledSweep::ROWS, groups, layout.chunk, 0});
  if (layout.blocks)
    made.steps.push_back(
        {"fused_columns", pieces * layout.blocks, layout.column_chunk, int(groups)});
  whole.identity += std::to_string(rows) + switches + layout.macros + plan.functions + plan.rows;
  whole.identity.append(reinterpret_cast<const char*>(known.data()), known.size() * sizeof(double));
  return {&plan, switches + layout.macros, !layout.tape && made.steps.size() == 1, made};
}

void DeviceSweep::launch(bool propto) {
  double* values = sharing_.values(number_);
  for (auto each = sent_.begin(); each != sent_.end();) {
    const auto [input, span] = *each++;
    if (!is_there(input)) continue;
    crew::Range range = inputs_[input].range();
    while (each != sent_.end() && range.is_followed_by(inputs_[each->first].range()))
      range.size += each++->second.size;
    crew::send(inputs_[input].values, range, values + span.first);
  }
  totals_ = nullptr;
  sharing_.launch(number_, propto);
}

double DeviceSweep::wait() {
  if (!totals_) totals_ = sharing_.wait(number_);
  return totals_[0];
}

void DeviceSweep::pass_on(double weight) const {
  for (const auto& [input, span] : sent_) {
    if (is_there(input)) inputs_[input].gain(weight, totals_ + span.first);
  }
}

}  // namespace stanforge
