#include <stanforge/device/device.hpp>
#include <stanforge/fused/placement.hpp>
#include <numeric>

namespace stanforge {
namespace {

using Amount = Plan::Amount;

// In nanoseconds: a trip under WSL2, and a value's way to the device with its derivative's way
// back.
constexpr double TRIP_UNDER_WSL = 150e3, SENT_VALUE = 6;
// A consumer card has the double-precision power of about this many cores, and one of its
// work-items is about this many times slower than a core.
constexpr double CORES_OF_A_GPU = 25, SLOWNESS_OF_AN_ITEM = 100;
// Not its real number, which would make the draws depend on the cores that a job is given.
constexpr double CORES_OF_A_CPU = 2;
// Fewer rows than this are seldom alike enough to keep both busy.
constexpr double FEW_ROWS = 4;
// A wider product is held back by the memory, so on a CPU a kernel is slower than Stan's own.
constexpr double WIDE = 256, WIDE_TERM = 1.2;
// Windows resets a card that is busy for 2 s, and a row cannot be cut in slices.
constexpr double LONGEST_ROW = 0.5e9 / SLOWNESS_OF_AN_ITEM;
// On a CPU a row takes up to this many times its count: more under PoCL, whose maths is slower.
constexpr double SLOWNESS_OF_POCL = 2.5, SLOWNESS_ON_THE_HOST = 1.5;
constexpr double HOST_CALL = 500;
// An operation of a dense factorisation: on a consumer card, and on one core with vectors.
constexpr double DENSE_ON_A_GPU = 0.006, DENSE_ON_A_CPU = 0.05;

double trip() {
  static const bool is_wsl = access("/dev/dxg", F_OK) == 0;
  return is_wsl && Device::current().units ? TRIP_UNDER_WSL : Placement::TRIP;
}

// The time of rows that each take `work` on one core.
double time_on_device(double rows, double work) {
  if (!Device::current().units)
    return SLOWNESS_OF_POCL * work *
           std::max(std::ceil(rows / CORES_OF_A_CPU), std::min(rows, FEW_ROWS));
  if (work > LONGEST_ROW) return INFINITY;
  return work * std::max(rows / CORES_OF_A_GPU, SLOWNESS_OF_AN_ITEM);
}

}  // namespace

Placement::Placement(const Plan& plan, bool has_host_kernels)
    : plan_(plan),
      has_host_kernels_(has_host_kernels),
      clusters_(plan.regions),
      amounts_(plan.amounts.size()),
      rows_(plan.sweeps.size(), -1),
      reached_(plan.paths),
      on_(plan.regions),
      is_settled_(plan.regions),
      is_left_(plan.regions),
      places_(plan.regions),
      reasons_(plan.regions, "it has no rows") {
  reached_[0] = true;
  std::iota(clusters_.begin(), clusters_.end(), 0);
  for (const std::vector<int>& pair : plan.needs) {
    std::replace(clusters_.begin(), clusters_.end(), +clusters_[pair[0]], +clusters_[pair[1]]);
  }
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
  if (on_[region]) give_up(region, reason);
  is_left_[region] = true;
  reasons_[region] = reason;
}

void Placement::note_uses() {
  is_used_[DEVICE] = is_used_[HOST] = false;
  for (int each = 0; each < plan_.regions; each++) is_used_[places_[each]] |= on_[each];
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

double Placement::cost(int cluster, const Regions& on, Place place) const {
  double found = 0;
  for (std::size_t at = 0; at < amounts_.size(); at++) {
    const Amount& amount = plan_.amounts[at];
    const bool is_stans = amount.kind == Amount::STAN;
    const int region = is_stans ? plan_.statements[amount.owner].region : amount.on;
    if (region < 0 || clusters_[region] != cluster || (is_stans && on[region])) continue;
    const double own = value(at, on);
    if (amount.kind <= Amount::KEPT) found += own;
    if (amount.kind == Amount::TRIPS && own) found += own * trip();
    if (amount.kind == Amount::DENSE && own)
      found += own * (Device::current().units ? DENSE_ON_A_GPU : DENSE_ON_A_CPU);
    if (amount.kind == Amount::SENT) found += own * SENT_VALUE;
    if (amount.kind == Amount::WIDTH && own > WIDE && (place == HOST || !Device::current().units))
      found += own * rows_[amount.owner] * WIDE_TERM;
    if (amount.kind == Amount::ROW && own) {
      const double rows = rows_[amount.owner];
      found += place == HOST ? SLOWNESS_ON_THE_HOST * rows * own : time_on_device(rows, own);
    }
  }
  for (std::size_t sweep = 0; sweep < rows_.size(); sweep++) {
    if (clusters_[plan_.sweeps[sweep].region] == cluster && runs(sweep, on))
      found += place == HOST ? HOST_CALL : trip();
  }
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
    if (clusters_[plan.region] == cluster && !plan.only_checks && rows > limit) return true;
  }
  return dense_rows(cluster, all) > limit;
}

// It begins with the whole cluster on, and switches off whatever lowers the cost. If `forced_over`
// is not negative, a sum of more rows stays on. The cost is infinite if no sweep is left.
Placement::Choice Placement::cheapest(int cluster, Place place, long forced_over) const {
  Regions on(plan_.regions);
  for (int each = 0; each < plan_.regions; each++) on[each] = clusters_[each] == cluster;
  for (int each = 0; each < plan_.regions; each++) {
    if (is_left_[each]) switch_off(each, on);
  }
  const auto keeps_its_sums = [&](const Regions& tried) {
    for (std::size_t sweep = 0; forced_over >= 0 && sweep < rows_.size(); sweep++) {
      const SweepPlan& plan = plan_.sweeps[sweep];
      const bool may_go = plan.only_checks || (plan.is_regrouped && rows_[sweep] <= forced_over);
      if (!may_go && tried[plan.region] != on[plan.region]) return false;
    }
    return true;
  };
  if (dense_rows(cluster, on))
    return {on, place == HOST ? INFINITY : forced_over < 0 ? cost(cluster, on, place) : 0, place};
  double least = cost(cluster, on, place);
  for (double before = NAN; least != before;) {
    before = least;
    for (int each = 0; each < plan_.regions; each++) {
      if (!on[each]) continue;
      Regions tried = on;
      switch_off(each, tried);
      const double own = cost(cluster, tried, place);
      if (own < least && keeps_its_sums(tried)) std::tie(on, least) = std::tie(tried, own);
    }
  }
  for (std::size_t sweep = 0; sweep < rows_.size(); sweep++) {
    if (runs(sweep, on)) return {on, forced_over < 0 ? least : 0, place};
  }
  return {on, INFINITY, place};
}

void Placement::decide(int cluster) {
  const std::string_view limit = setting("STANFORGE_HOST_LIMIT");
  const Regions none(plan_.regions);
  const double stans = cost(cluster, none, HOST);
  Choice best = {none, limit.empty() ? stans : 1, DEVICE};
  std::string reason = "it is less work than a trip to the device and back";
  if (!limit.empty()) reason = "it has no more rows than STANFORGE_HOST_LIMIT";
  const long most = limit.empty() ? -1 : std::atol(limit.data());
  const bool may_pay = limit.empty() ? stans > TRIP : is_over_limit(cluster, most);
  if (has_host_kernels_ && (limit.empty() || !may_pay)) {
    const Choice own = cheapest(cluster, HOST, limit.empty() ? -1 : 0);
    if (own.cost < best.cost) best = own;
  }
  if (may_pay) {
    const Choice own = cheapest(cluster, DEVICE, limit.empty() ? -1 : std::max(most, 0L));
    if (own.cost < best.cost) best = own;
    reason = "by the count of its work, the device would be slower";
  }
  const bool is_on = best.on != none;
  for (int each = 0; each < plan_.regions; each++) {
    if (clusters_[each] != cluster) continue;
    on_[each] = best.on[each];
    places_[each] = best.place;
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
  for (int each = 0; each < plan_.regions; each++) {
    if (clusters_[each] == each && !is_settled_[each]) decide(each);
  }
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
      (places_[region] == HOST ? work.compiled_for_host : work.on_device) +=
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
