#pragma once
#include <stanforge/fused/plan.hpp>
#include <set>
#include <utility>

namespace stanforge {

// Decides which of a model's regions run on the device, from counted work. No clock is read, so the
// same data are always placed alike, and a seed repeats.
//
// Regions that need each other are a cluster. Each sweep of those that are on has a place: the
// device, or compiled code on the host. Once any of a cluster is on, its places stay. A region that
// only reads parameters is of no cluster, and is on whenever all its readers are.
class Placement {
 public:
  // A launch and the wait for it, in nanoseconds.
  static constexpr double TRIP = 30e3;

  enum Place { DEVICE, HOST };

  // For give_up(): those of all the sweeps that share a trip.
  static constexpr int TRIP_REGIONS = -1;

  explicit Placement(const Plan& plan);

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
  Place where(int sweep) const { return places_[sweep]; }
  // Whether a statement's work, or that of its readers, runs there.
  bool is_on_device(int statement) const;
  bool is_read(int input, Place place) const { return read_[place].count(input); }
  bool has_any_on() const { return has_any_on_; }
  // In order, the sweeps that go to the device together, in every evaluation. The stages whose
  // arrays only those read are among them.
  const std::vector<int>& trip() const { return trip_; }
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
    std::vector<Place> places;
  };

  // Where a cluster's sweeps may go.
  struct Terms {
    int cluster;
    bool has_device;
    long limit;    // STANFORGE_HOST_LIMIT, or -1
    bool is_over;  // whether it has a sum over more rows of data than that
  };

  bool runs(std::size_t sweep, const Regions& on) const;
  double value(std::size_t amount, const Regions& on) const;
  bool may_share_trip(int sweep) const;
  std::vector<int> readers_of(int stage) const;
  bool joins_trip(int sweep) const;
  double overhead(const Terms& terms, int sweep, Place place) const;
  double least_trip() const;
  double time_of_trip() const;
  double time_of_dense(const Terms& terms, Plan::Amount::Kind kind, double count) const;
  Choice priced(const Terms& terms, const Regions& on) const;
  void switch_off(int region, Regions& on) const;
  double dense_rows(int cluster, const Regions& on) const;
  bool is_over_limit(int cluster, long limit) const;
  Regions all_of(int cluster) const;
  Choice cheapest(const Terms& terms) const;
  double stans_cost(int cluster) const;
  void count();
  void decide(int cluster);
  void note_uses();

  const Plan& plan_;
  std::vector<int> clusters_;
  std::vector<double> sizes_, amounts_;
  std::vector<long> rows_;
  std::vector<char> reached_;
  Regions on_, is_settled_, is_left_;
  std::vector<Place> places_;
  Regions serves_device_;
  std::set<int> read_[2];
  std::vector<int> trip_;
  std::vector<std::string> reasons_;
  bool lacks_sizes_ = true, is_news_ = true, has_any_on_ = false;
};

}  // namespace stanforge
