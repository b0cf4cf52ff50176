#include <stanforge/device/device.hpp>
#include <stanforge/fused/placement.hpp>
#include <numeric>

namespace stanforge {
namespace {

using Amount = Plan::Amount;

// In nanoseconds: a trip under WSL2, and a value's way to the device with its derivative's way
// back.
constexpr double TRIP_UNDER_WSL = 150e3, SENT_VALUE = 6;
// Each unit of a consumer card has the double-precision power of about one core, and one of its
// work-items is about this many times slower than a core.
constexpr double SLOWNESS_OF_AN_ITEM = 100;
// Not its real number, which would make the draws depend on the cores that a job is given.
constexpr double CORES_OF_A_CPU = 2;
// Fewer rows than this are seldom alike enough to keep both busy.
constexpr double FEW_ROWS = 4;
// A wider product is held back by the memory, so on the host a kernel is slower than Stan's own.
// So it is on any CPU if the matrix fits the cache, where Stan's takes far less than its count.
constexpr double WIDE = 256, CACHED_TERMS = 2e6, WIDE_TERM = 1.2;
// Windows resets a card that is busy for 2 s, and a row cannot be cut in slices.
constexpr double LONGEST_ROW = 0.5e9 / SLOWNESS_OF_AN_ITEM;
// On a CPU a row takes up to this many times its count: more under PoCL, whose maths is slower.
constexpr double SLOWNESS_OF_POCL = 2.5, SLOWNESS_ON_THE_HOST = 1.5;
constexpr double HOST_CALL = 200, VALUE_ON_THE_HOST = 3;
// An operation of a dense factorisation: on a consumer card, and on one core with vectors.
constexpr double DENSE_ON_A_GPU = 0.006, DENSE_ON_A_CPU = 0.05;
// A further sweep in a trip costs this part of one.
constexpr double LAUNCH = 0.25;
// What is too long for the device goes there only if it is forced to. What is barred never does.
constexpr double TOO_LONG = 1e15, BARRED = 1e30;
constexpr int NO_CLUSTER = -1;

// A draw's kernels run only about a thousand times, which must pay for their compile. And for each
// of its trips, a card that chains share must change hands.
constexpr double TRIP_OF_A_DRAW = 400e3;

// The time of rows that each take `work` on one core.
double time_on_device(double rows, double work) {
  if (!Device::current().units)
    return SLOWNESS_OF_POCL * work *
           std::max(std::ceil(rows / CORES_OF_A_CPU), std::min(rows, FEW_ROWS));
  if (work > LONGEST_ROW) return TOO_LONG;
  return work * std::max(rows / Device::current().units, SLOWNESS_OF_AN_ITEM);
}

}  // namespace

Placement::Placement(const Plan& plan)
    : plan_(plan),
      clusters_(plan.regions),
      amounts_(plan.amounts.size()),
      rows_(plan.sweeps.size(), -1),
      reached_(plan.fixed_paths.size()),
      on_(plan.regions),
      is_settled_(plan.regions),
      is_left_(plan.regions),
      places_(plan.sweeps.size()),
      serves_device_(plan.regions),
      reasons_(plan.regions, "it has no rows") {
  reached_[0] = true;
  std::iota(clusters_.begin(), clusters_.end(), 0);
  for (int each : plan.parameters) clusters_[each] = NO_CLUSTER;
  for (const std::vector<int>& pair : plan.needs) {
    if (clusters_[pair[1]] == NO_CLUSTER) continue;
    std::replace(clusters_.begin(), clusters_.end(), +clusters_[pair[0]], +clusters_[pair[1]]);
  }
}

double Placement::least_trip() const { return plan_.is_of_draws ? TRIP_OF_A_DRAW : TRIP; }

double Placement::time_of_trip() const {
  static const bool is_wsl = access("/dev/dxg", F_OK) == 0;
  return std::max(least_trip(), is_wsl && Device::current().units ? TRIP_UNDER_WSL : 0);
}

void Placement::set_sizes(const std::vector<double>& sizes) {
  lacks_sizes_ = false;
  for (std::size_t at = 0; at < sizes.size(); at++) set_size(at, sizes[at]);
  count();
}

void Placement::set_size(std::size_t number, double size) {
  sizes_.resize(std::max(sizes_.size(), number + 1));
  sizes_[number] = size;
  is_news_ = true;
}

void Placement::leave(int region, const std::string& reason) {
  is_left_[region] = true;
  if (on_[region]) give_up(region, reason);
  reasons_[region] = reason;
}

void Placement::note_uses() {
  has_any_on_ = false;
  for (int each = 0; each < plan_.regions; each++)
    has_any_on_ |= on_[each] && clusters_[each] != NO_CLUSTER;
  Regions may_run(plan_.regions, true);
  for (const Plan::Statement& each : plan_.statements) {
    if (each.region >= 0) may_run[each.region] = false;
  }
  for (const Plan::Statement& each : plan_.statements) {
    if (each.region >= 0)
      may_run[each.region] |= reached_[each.path] || !plan_.fixed_paths[each.path];
  }
  for (int each : plan_.parameters) {
    on_[each] = has_any_on_ && !is_left_[each];
    if (!is_left_[each]) reasons_[each] = "Stan's own code reads these parameters";
  }
  for (const std::vector<int>& pair : plan_.needs) {
    if (clusters_[pair[1]] == NO_CLUSTER && !on_[pair[0]] && may_run[pair[0]]) on_[pair[1]] = false;
  }

  trip_.clear();
  for (std::set<int>& each : read_) each.clear();
  std::fill(serves_device_.begin(), serves_device_.end(), false);
  for (std::size_t sweep = 0; sweep < rows_.size(); sweep++) {
    const SweepPlan& plan = plan_.sweeps[sweep];
    if (!on_[plan.region]) continue;
    for (const SweepPlan::Input& each : plan.inputs) read_[places_[sweep]].insert(each.number);
    if (places_[sweep] != DEVICE || !runs(sweep)) continue;
    serves_device_[plan.region] = true;
    if (joins_trip(sweep)) trip_.push_back(sweep);
  }
  for (const Amount& each : plan_.amounts) {
    if (each.kind == Amount::DENSE) serves_device_[each.on] = on_[each.on];
  }
  for (Regions before; before != serves_device_;) {
    before = serves_device_;
    for (const std::vector<int>& pair : plan_.needs)
      serves_device_[pair[1]] |= serves_device_[pair[0]];
  }
}

bool Placement::may_share_trip(int sweep) const {
  const SweepPlan& plan = plan_.sweeps[sweep];
  if (!plan_.fixed_paths[plan_.statements[plan.statement].path]) return false;
  if (!plan.is_stage()) return plan.is_deferred;
  const std::vector<int> readers = readers_of(sweep);
  return std::all_of(readers.begin(), readers.end(), [&](int it) {
    return it > sweep && !plan_.sweeps[it].is_stage() && may_share_trip(it);
  });
}

// The other sweeps that read or fill its array.
std::vector<int> Placement::readers_of(int stage) const {
  const int array = plan_.sweeps[stage].array;
  std::vector<int> found;
  for (int sweep = 0; sweep < int(rows_.size()); sweep++) {
    const SweepPlan& plan = plan_.sweeps[sweep];
    const bool reads = std::any_of(plan.inputs.begin(), plan.inputs.end(),
                                   [&](const auto& it) { return it.number == array; });
    if (sweep != stage && (reads || plan.array == array)) found.push_back(sweep);
  }
  return found;
}

// Of one that runs on the device. A staged array stays there, so its readers must be there too.
bool Placement::joins_trip(int sweep) const {
  if (!may_share_trip(sweep)) return false;
  if (!plan_.sweeps[sweep].is_stage()) return true;
  bool is_read = false;
  for (int each : readers_of(sweep)) {
    if (runs(each) && places_[each] != DEVICE) return false;
    is_read |= runs(each);
  }
  return is_read;
}

bool Placement::is_on_device(int statement) const {
  const int region = plan_.statements[statement].region;
  bool has_sum = false;
  for (std::size_t sweep = 0; sweep < rows_.size(); sweep++) {
    const SweepPlan& plan = plan_.sweeps[sweep];
    if (plan.statement != statement || plan.only_checks || plan.is_stage() || !runs(sweep))
      continue;
    if (places_[sweep] == DEVICE) return true;
    has_sum = true;
  }
  return region >= 0 && on_[region] && serves_device_[region] && !has_sum;
}

void Placement::set_rows(int sweep, const std::vector<double>& extents) {
  double rows = 1;
  for (double each : extents) rows *= std::max(each, 0.0);
  rows_[sweep] = std::min<double>(rows, INT_MAX);
  is_news_ = true;
  if (rows >= INT_MAX) give_up(plan_.sweeps[sweep].region, "there are over 2^31 rows");
  // With an empty inner loop, no row would make the checks of the outer one.
  if (!rows && extents[0] > 0) give_up(plan_.sweeps[sweep].region, "it has no rows");
}

void Placement::give_up(int region, const std::string& reason) {
  if (region == TRIP_REGIONS) {
    for (int sweep : std::vector(trip_)) give_up(plan_.sweeps[sweep].region, reason);
    return;
  }
  for (int each = 0; each < plan_.regions; each++) {
    if (clusters_[each] != clusters_[region]) continue;
    on_[each] = false;
    is_settled_[each] = true;
    reasons_[each] = reason;
  }
  note_uses();
}

bool Placement::runs(std::size_t sweep, const Regions& on) const {
  const SweepPlan& plan = plan_.sweeps[sweep];
  return rows_[sweep] > 0 && on[plan.region] && (plan.unless < 0 || !on[plan.unless]);
}

// It is 0 where the amount does not count.
double Placement::value(std::size_t at, const Regions& on) const {
  const Amount& amount = plan_.amounts[at];
  const bool is_reached = amount.kind <= Amount::KEPT || amount.kind >= Amount::DENSE
                              ? reached_[plan_.statements[amount.owner].path]
                              : rows_[amount.owner] > 0;
  const bool counts = (amount.on < 0 || on[amount.on]) && (amount.off < 0 || !on[amount.off]);
  return is_reached && counts ? amounts_[at] : 0;
}

// Of a sweep, apart from its rows and the trip that it may share. Under STANFORGE_HOST_LIMIT, the
// counts still place a sum that reads no data.
double Placement::overhead(const Terms& terms, int sweep, Place place) const {
  const SweepPlan& plan = plan_.sweeps[sweep];
  if (place == HOST) {
    return plan.has_host_kernel && !(plan.has_data && terms.is_over) ? HOST_CALL : BARRED;
  }
  const bool is_over = plan.has_data ? terms.is_over : rows_[sweep] > terms.limit;
  if (!terms.has_device || (terms.limit >= 0 && !is_over)) return BARRED;
  return time_of_trip() * (may_share_trip(sweep) ? LAUNCH : 1);
}

double Placement::time_of_dense(const Terms& terms, Amount::Kind kind, double count) const {
  if (!terms.has_device || (terms.limit >= 0 && !terms.is_over)) return BARRED;
  if (kind == Amount::TRIPS) return count * time_of_trip();
  return count * (Device::current().units ? DENSE_ON_A_GPU : DENSE_ON_A_CPU);
}

Placement::Choice Placement::priced(const Terms& terms, const Regions& on) const {
  const auto is_own = [&](int region) {
    return region >= 0 && (clusters_[region] == terms.cluster || clusters_[region] == NO_CLUSTER);
  };
  Choice found = {on, 0, places_};
  std::vector<std::array<double, 2>> times(rows_.size());
  for (std::size_t at = 0; at < amounts_.size(); at++) {
    const Amount& amount = plan_.amounts[at];
    const bool is_stans = amount.kind == Amount::STAN;
    const int region = is_stans ? plan_.statements[amount.owner].region : amount.on;
    const double own = is_own(region) && !(is_stans && on[region]) ? value(at, on) : 0;
    if (amount.kind <= Amount::KEPT) found.cost += own;
    if (amount.kind <= Amount::KEPT || !own) continue;
    if (amount.kind >= Amount::DENSE) {
      found.cost += time_of_dense(terms, amount.kind, own);
      continue;
    }
    const double rows = rows_[amount.owner];
    auto& [on_device, on_host] = times[amount.owner];
    if (amount.kind == Amount::SENT) {
      on_device += own * SENT_VALUE;
      on_host += own * VALUE_ON_THE_HOST;
    } else if (amount.kind == Amount::ROW) {
      on_device += terms.has_device ? time_on_device(rows, own) : 0;
      on_host += SLOWNESS_ON_THE_HOST * rows * own;
    } else if (own > COLUMNS_A_ROW) {
      const double terms_of_product = own * rows;
      const bool is_cached = terms_of_product < CACHED_TERMS;
      on_host += terms_of_product * WIDE_TERM * (is_cached || own > WIDE);
      if (terms.has_device && !Device::current().units && is_cached)
        on_device += terms_of_product * WIDE_TERM;
    }
  }
  bool needs_trip = false;
  for (std::size_t sweep = 0; sweep < rows_.size(); sweep++) {
    const SweepPlan& plan = plan_.sweeps[sweep];
    if (!is_own(plan.region)) continue;
    Place& place = found.places[sweep];
    place = plan.has_host_kernel && !(plan.has_data && terms.has_device) ? HOST : DEVICE;
    if (!runs(sweep, on)) continue;
    for (Place each : {DEVICE, HOST}) times[sweep][each] += overhead(terms, sweep, each);
    place = times[sweep][HOST] <= times[sweep][DEVICE] ? HOST : DEVICE;
    found.cost += times[sweep][place] * (plan.is_stage() ? 2 : 1);
    needs_trip |= place == DEVICE && may_share_trip(sweep);
  }
  if (needs_trip && terms.has_device && trip_.empty()) found.cost += time_of_trip() * (1 - LAUNCH);
  return found;
}

void Placement::switch_off(int region, Regions& on) const {
  if (!std::exchange(on[region], false)) return;
  for (const std::vector<int>& pair : plan_.needs) {
    if (pair[0] == region) switch_off(pair[1], on);
  }
}

// About the rows of the matrices that it factorises.
double Placement::dense_rows(int cluster, const Regions& on) const {
  double operations = 0;
  for (std::size_t at = 0; at < amounts_.size(); at++) {
    const Amount& amount = plan_.amounts[at];
    if (amount.kind == Amount::DENSE && clusters_[amount.on] == cluster)
      operations += value(at, on);
  }
  return std::cbrt(operations);
}

// STANFORGE_HOST_LIMIT goes by rows. One with dense products counts once for each 32 columns.
bool Placement::is_over_limit(int cluster, long limit) const {
  const Regions all(plan_.regions, true);
  std::vector<double> widths(rows_.size());
  for (std::size_t at = 0; at < amounts_.size(); at++) {
    if (plan_.amounts[at].kind == Amount::WIDTH) widths[plan_.amounts[at].owner] += value(at, all);
  }
  for (std::size_t sweep = 0; sweep < rows_.size(); sweep++) {
    const SweepPlan& plan = plan_.sweeps[sweep];
    const double rows = rows_[sweep] * std::max(1.0, widths[sweep] / COLUMNS_A_ROW);
    if (clusters_[plan.region] == cluster && plan.has_data && !plan.only_checks && rows > limit)
      return true;
  }
  return dense_rows(cluster, all) > limit;
}

Placement::Regions Placement::all_of(int cluster) const {
  Regions on(plan_.regions);
  for (int each = 0; each < plan_.regions; each++)
    on[each] = clusters_[each] == cluster || clusters_[each] == NO_CLUSTER;
  return on;
}

double Placement::stans_cost(int cluster) const {
  Regions on = all_of(cluster);
  for (int each = 0; each < plan_.regions; each++) {
    if (clusters_[each] == cluster) switch_off(each, on);
  }
  return priced({cluster, false, -1, false}, on).cost;
}

// It begins with the whole cluster on, and switches off whatever lowers the cost. Under a limit,
// its sums stay on. The cost is infinite if no sweep is left.
Placement::Choice Placement::cheapest(const Terms& terms) const {
  Regions all = all_of(terms.cluster);
  for (int each = 0; each < plan_.regions; each++) {
    if (is_left_[each]) switch_off(each, all);
  }
  Choice best = priced(terms, all);
  if (dense_rows(terms.cluster, all)) return best;
  const auto keeps_its_sums = [&](const Regions& tried) {
    for (std::size_t sweep = 0; terms.limit >= 0 && sweep < rows_.size(); sweep++) {
      const SweepPlan& plan = plan_.sweeps[sweep];
      const bool is_few = terms.is_over && rows_[sweep] <= terms.limit;
      const bool may_go = plan.only_checks || (plan.is_regrouped && is_few);
      if (!may_go && tried[plan.region] != best.on[plan.region]) return false;
    }
    return true;
  };
  for (double before = NAN; best.cost != before;) {
    before = best.cost;
    for (int each = 0; each < plan_.regions; each++) {
      if (!best.on[each] || clusters_[each] != terms.cluster) continue;
      Regions tried = best.on;
      switch_off(each, tried);
      Choice own = priced(terms, tried);
      if (own.cost < best.cost && keeps_its_sums(tried)) best = std::move(own);
    }
  }
  bool has_sweep = false;
  for (std::size_t sweep = 0; sweep < rows_.size(); sweep++) has_sweep |= runs(sweep, best.on);
  if (!has_sweep) best.cost = INFINITY;
  return best;
}

void Placement::decide(int cluster) {
  const std::string_view given = setting("STANFORGE_HOST_LIMIT");
  const long limit = given.empty() ? -1 : std::max(0L, std::atol(given.data()));
  const bool is_over = limit >= 0 && is_over_limit(cluster, limit);
  const double stans = stans_cost(cluster);
  const bool may_pay = is_over || stans > least_trip();
  Choice best = {Regions(plan_.regions), limit < 0 ? stans : BARRED, places_};
  for (const bool has_device : {false, true}) {
    if (has_device && !may_pay) break;
    Choice own = cheapest({cluster, has_device, limit, is_over});
    if (own.cost < best.cost) best = std::move(own);
  }
  const std::string reason = limit >= 0 && !is_over
                                 ? "it has no more rows than STANFORGE_HOST_LIMIT"
                             : may_pay ? "by the count of its work, the device would be slower"
                                       : "it is less work than a trip to the device and back";
  const bool is_on = best.on != Regions(plan_.regions);
  places_ = best.places;
  for (int each = 0; each < plan_.regions; each++) {
    if (clusters_[each] != cluster) continue;
    on_[each] = best.on[each];
    is_settled_[each] = is_on;
    const bool is_stored = std::any_of(plan_.needs.begin(), plan_.needs.end(), [&](const auto& it) {
      return it[1] == each && best.on[it[0]];
    });
    if (is_left_[each]) continue;
    reasons_[each] = is_stored && !on_[each]
                         ? "storing it is less work than computing it again wherever it is read"
                         : reason;
  }
  note_uses();
}

void Placement::count() {
  for (std::size_t at = 0; at < amounts_.size(); at++) {
    double sum = 0;
    for (const std::vector<double>& term : plan_.amounts[at].terms) {
      double product = term[0];
      for (std::size_t i = 1; i < term.size(); i++)
        product *= term[i] < sizes_.size() ? sizes_[term[i]] : 0;
      sum += product;
    }
    amounts_[at] = std::max(0.0, sum);
  }
}

bool Placement::review() {
  if (!std::exchange(is_news_, false)) return false;
  count();
  const Regions before = on_;
  // The dearest first: a trip that it pays for is then there for the others.
  std::multimap<double, int> waiting;
  for (int each = 0; each < plan_.regions; each++) {
    if (clusters_[each] == each && !is_settled_[each]) waiting.emplace(-stans_cost(each), each);
  }
  for (const auto& each : waiting) decide(each.second);
  note_uses();
  return on_ != before;
}

std::vector<Placement::Work> Placement::by_statement() const {
  std::vector<Work> found(plan_.statements.size());
  for (std::size_t at = 0; at < amounts_.size(); at++) {
    const Amount& amount = plan_.amounts[at];
    if (amount.kind > Amount::KEPT) continue;
    const int region = plan_.statements[amount.owner].region;
    const double own = value(at, on_);
    if (amount.kind == Amount::STAN) found[amount.owner].whole += own;
    if (region >= 0 && on_[region]) {
      Work& work = found[amount.owner];
      (is_on_device(amount.owner) ? work.on_device : work.compiled_for_host) +=
          amount.kind ? -own : own;
    }
  }
  for (Work& each : found) {
    each.on_device = std::max(0.0, each.on_device);
    each.compiled_for_host = std::max(0.0, each.compiled_for_host);
  }
  return found;
}

}  // namespace stanforge
