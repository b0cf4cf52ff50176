#pragma once
#include <stanforge/fused/plan.hpp>
#include <utility>

namespace stanforge {

// Decides which of a model's regions run on the device, from counted work. No clock is read, so the
// same data are always placed alike, and a seed repeats.
//
// Regions that need each other are a cluster. Once any of a cluster is on, its places stay.
class Placement {
 public:
  // A launch and the wait for it, in nanoseconds.
  static constexpr double TRIP = 30e3;

  explicit Placement(const Plan& plan);

  // What an evaluation finds, as it goes.
  void set_sizes(const std::vector<double>& sizes);
  void reach(int path) { is_news_ |= !std::exchange(reached_[path], true); }
  void set_rows(int sweep, const std::vector<double>& extents);
  // After it. Whether a region has come on.
  bool review();
  // For good, and with the rest of its cluster.
  void give_up(int region, const std::string& reason);

  bool lacks_sizes() const { return lacks_sizes_; }
  bool is_on(int region) const { return on_[region]; }
  bool has_any_on() const { return has_any_on_; }
  // It is -1 until the sweep has been reached.
  long rows(int sweep) const { return rows_[sweep]; }

  // Of one gradient, in nanoseconds on one core.
  struct Work {
    double whole = 0, on_device = 0;
  };
  std::vector<Work> by_statement() const;
  // Why a region is off.
  const std::string& reason(int region) const { return reasons_[region]; }

 private:
  using Regions = std::vector<char>;

  double value(std::size_t amount, const Regions& on) const;
  double cost(int cluster, const Regions& on) const;
  void switch_off(int region, Regions& on) const;
  bool is_over_limit(int cluster, long limit) const;
  void decide(int cluster);

  const Plan& plan_;
  std::vector<int> clusters_;
  std::vector<double> amounts_;
  std::vector<long> rows_;
  std::vector<char> reached_;
  Regions on_, is_settled_;
  std::vector<std::string> reasons_;
  bool lacks_sizes_ = true, is_news_ = true, has_any_on_ = false;
};

}  // namespace stanforge
