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
// A wider product is held back by the memory, so on a CPU a kernel is slower than Stan's own.
constexpr double WIDE = 256, WIDE_TERM = 1.2;
// Windows resets a card that is busy for 2 s, and a row cannot be cut in slices.
constexpr double LONGEST_ROW = 0.5e9 / SLOWNESS_OF_AN_ITEM;

double trip() {
  static const bool is_wsl = access("/dev/dxg", F_OK) == 0;
  return is_wsl && Device::current().units ? TRIP_UNDER_WSL : Placement::TRIP;
}

// The time of rows that each take `work` on one core.
double time_on_device(double rows, double work) {
  if (!Device::current().units) return work * std::ceil(rows / CORES_OF_A_CPU);
  if (work > LONGEST_ROW) return INFINITY;
  return work * std::max(rows / CORES_OF_A_GPU, SLOWNESS_OF_AN_ITEM);
}

}  // namespace

Placement::Placement(const Plan& plan)
    : plan_(plan),
      clusters_(plan.regions),
      amounts_(plan.amounts.size()),
      rows_(plan.sweeps.size(), -1),
      reached_(plan.paths),
      on_(plan.regions),
      is_settled_(plan.regions),
      reasons_(plan.regions, "it has no rows") {
  reached_[0] = true;
  std::iota(clusters_.begin(), clusters_.end(), 0);
  for (const std::vector<int>& pair : plan.needs) {
    std::replace(clusters_.begin(), clusters_.end(), +clusters_[pair[0]], +clusters_[pair[1]]);
  }
}

void Placement::set_sizes(const std::vector<double>& sizes) {
  lacks_sizes_ = false;
  for (std::size_t at = 0; at < amounts_.size(); at++) {
    for (const std::vector<double>& term : plan_.amounts[at].terms) {
      double product = term[0];
      for (std::size_t i = 1; i < term.size(); i++) product *= sizes[term[i]];
      amounts_[at] += product;
    }
    amounts_[at] = std::max(0.0, amounts_[at]);
  }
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
  has_any_on_ = std::count(on_.begin(), on_.end(), true);
}

// It is 0 where the amount does not count.
double Placement::value(std::size_t at, const Regions& on) const {
  const Amount& amount = plan_.amounts[at];
  const bool is_reached = amount.kind <= Amount::KEPT
                              ? reached_[plan_.statements[amount.owner].path]
                              : rows_[amount.owner] > 0;
  const bool counts = (amount.on < 0 || on[amount.on]) && (amount.off < 0 || !on[amount.off]);
  return is_reached && counts ? amounts_[at] : 0;
}

double Placement::cost(int cluster, const Regions& on) const {
  double found = 0;
  for (std::size_t at = 0; at < amounts_.size(); at++) {
    const Amount& amount = plan_.amounts[at];
    const bool is_stans = amount.kind == Amount::STAN;
    const int region = is_stans ? plan_.statements[amount.owner].region : amount.on;
    if (region < 0 || clusters_[region] != cluster || (is_stans && on[region])) continue;
    const double own = value(at, on);
    if (amount.kind <= Amount::KEPT) found += own;
    if (amount.kind == Amount::SENT) found += own * SENT_VALUE;
    if (amount.kind == Amount::WIDTH && own > WIDE && !Device::current().units)
      found += own * rows_[amount.owner] * WIDE_TERM;
    if (amount.kind == Amount::ROW && own) found += time_on_device(rows_[amount.owner], own);
  }
  for (std::size_t sweep = 0; sweep < rows_.size(); sweep++) {
    const int region = plan_.sweeps[sweep].region;
    if (clusters_[region] == cluster && on[region] && rows_[sweep] > 0) found += trip();
  }
  return found;
}

void Placement::switch_off(int region, Regions& on) const {
  if (!std::exchange(on[region], false)) return;
  for (const std::vector<int>& pair : plan_.needs) {
    if (pair[0] == region) switch_off(pair[1], on);
  }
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
  return false;
}

// It begins with the whole cluster on, and switches off whatever lowers the cost.
void Placement::decide(int cluster) {
  const std::string_view limit = setting("STANFORGE_HOST_LIMIT");
  Regions on(plan_.regions);
  const double all_off = cost(cluster, on);
  std::string reason = "it is less work than a trip to the device and back";
  if (!limit.empty()) reason = "it has no more rows than STANFORGE_HOST_LIMIT";
  const bool may_pay =
      limit.empty() ? all_off > TRIP : is_over_limit(cluster, std::atol(limit.data()));
  for (int each = 0; each < plan_.regions; each++) on[each] = may_pay && clusters_[each] == cluster;
  const auto keeps_its_sums = [&](const Regions& tried) {
    return std::all_of(plan_.sweeps.begin(), plan_.sweeps.end(), [&](const SweepPlan& sweep) {
      return sweep.only_checks || tried[sweep.region] == on[sweep.region];
    });
  };
  double least = cost(cluster, on);
  for (double before = NAN; may_pay && least != before;) {
    before = least;
    for (int each = 0; each < plan_.regions; each++) {
      if (!on[each]) continue;
      Regions tried = on;
      switch_off(each, tried);
      const double own = cost(cluster, tried);
      if (own < least && (limit.empty() || keeps_its_sums(tried)))
        std::tie(on, least) = std::tie(tried, own);
    }
  }
  bool is_on = false;
  for (std::size_t sweep = 0; sweep < rows_.size(); sweep++) {
    is_on |= on[plan_.sweeps[sweep].region] && rows_[sweep] > 0;
  }
  is_on &= !limit.empty() || least < all_off;
  if (may_pay) reason = "by the count of its work, the device would be slower";
  for (int each = 0; each < plan_.regions; each++) {
    if (clusters_[each] != cluster) continue;
    on_[each] = is_on && on[each];
    is_settled_[each] = is_on;
    const bool is_stored =
        is_on && std::any_of(plan_.needs.begin(), plan_.needs.end(),
                             [&](const auto& pair) { return pair[1] == each && on[pair[0]]; });
    reasons_[each] =
        is_stored ? "storing it is less work than computing it again wherever it is read" : reason;
  }
  has_any_on_ |= is_on;
}

bool Placement::review() {
  if (!std::exchange(is_news_, false)) return false;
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
    if (region >= 0 && on_[region]) found[amount.owner].on_device += amount.kind ? -own : own;
  }
  for (Work& each : found) each.on_device = std::max(0.0, each.on_device);
  return found;
}

}  // namespace stanforge
