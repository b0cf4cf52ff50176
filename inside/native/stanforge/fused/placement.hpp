#pragma once
#include <stanforge/fused/plan.hpp>
#include <utility>

namespace stanforge {

// Decides which of a model's regions run on the device, from counted work. No clock is read, so the
// same data are always placed alike, and a seed repeats.
//
// Regions that need each other are a cluster. Those that are on run in one place: the device, or
// compiled code on the host. Once any of a cluster is on, its places stay.
class Placement {
 public:
  // A launch and the wait for it, in nanoseconds.
  static constexpr double TRIP = 30e3;

  enum Place { DEVICE, HOST };

  Placement(const Plan& plan, bool has_host_kernels);

  // What an evaluation finds, as it goes.
  void set_sizes(const std::vector<double>& sizes);
  void reach(int path) { is_news_ |= !std::exchange(reached_[path], true); }
  void set_size(std::size_t number, double size);
  void set_rows(int sweep, const std::vector<double>& extents);
  // It cannot be on.
  void leave(int region, const std::string& reason);
  // After it. Whether a region has come on.
  bool review();
  // For good, and with the rest of its cluster.
  void give_up(int region, const std::string& reason);

  bool lacks_sizes() const { return lacks_sizes_; }
  bool is_on(int region) const { return on_[region]; }
  Place where(int region) const { return places_[region]; }
  bool uses(Place place) const { return is_used_[place]; }
  bool has_any_on() const { return uses(DEVICE) || uses(HOST); }
  bool runs(int sweep) const { return runs(sweep, on_); }
  // It is -1 until the sweep has been reached.
  long rows(int sweep) const { return rows_[sweep]; }

  // Of one gradient, in nanoseconds on one core.
  struct Work {
    double whole = 0, on_device = 0, compiled_for_host = 0;
  };
  std::vector<Work> by_statement() const;
  // Why a region is off.
  const std::string& reason(int region) const { return reasons_[region]; }

 private:
  using Regions = std::vector<char>;

  struct Choice {
    Regions on;
    double cost;
    Place place;
  };

  bool runs(std::size_t sweep, const Regions& on) const;
  double value(std::size_t amount, const Regions& on) const;
  double cost(int cluster, const Regions& on, Place place) const;
  void switch_off(int region, Regions& on) const;
  double dense_rows(int cluster, const Regions& on) const;
  bool is_over_limit(int cluster, long limit) const;
  Choice cheapest(int cluster, Place place, long forced_over) const;
  void count();
  void decide(int cluster);
  void note_uses();

  const Plan& plan_;
  const bool has_host_kernels_;
  std::vector<int> clusters_;
  std::vector<double> sizes_, amounts_;
  std::vector<long> rows_;
  std::vector<char> reached_;
  Regions on_, is_settled_, is_left_;
  std::vector<Place> places_;
  std::vector<std::string> reasons_;
  bool lacks_sizes_ = true, is_news_ = true, is_used_[2] = {};
};

}  // namespace stanforge
