#pragma once
#include <stanforge/device/shelf.hpp>
#include <stanforge/fused/host_kernels.hpp>
#include <stanforge/fused/placement.hpp>
#include <stanforge/fused/sweep.hpp>
#include <stanforge/sharing/sharing.hpp>

namespace stanforge {

// This evaluation is left to Stan. Not a std::exception, so that it passes through the model's own
// handler.
struct Replay {};

// A thread's sweeps, in the course of one evaluation. Any of this may throw Unfusable or Replay.
class Sweeps {
 public:
  Sweeps(const Plan& plan, const Placement& placement, HostKernels (*host_kernels)(int),
         Shelf& shelf, bool is_first_thread);

  SweepInput& input(int number);
  bool has_input(int number) const { return number < int(inputs_.size()); }

  void review_sharing(bool has_threads) { sharing_.review(has_threads); }
  void begin(bool propto);
  // The next launch fills `array`. The row compiler's place.py explains the weights.
  void stage(int weights, int array, const std::vector<int>& sizes);
  void launch(int sweep);
  // Of a sweep that is not deferred. One with no rows, or on a side that was not taken, gives 0.
  double sum(int sweep);
  var sum_with_gradient(int sweep);
  const double* terms(int sweep);  // of a draw's
  // Gives the total of the deferred sums, whose derivatives the inputs have then gained.
  double finish();
  // The device may still be reading what the next evaluation will overwrite.
  void end() noexcept;

  // What it does with its matrices counts as one more sweep, which follows the plan's.
  void note_dense(int region) { is_launched_[plan_.sweeps.size() + region] = true; }
  int count() const { return is_launched_.size(); }
  bool is_launched(int sweep) const { return is_launched_[sweep]; }
  bool is_on_device(std::size_t sweep) const {
    return sweep >= sweeps_.size() || placement_.where(sweep) == Placement::DEVICE;
  }

  Gradient gradient;

 private:
  bool is_in_trip(int sweep) const;
  void start(int sweep);
  double wait(int sweep);
  void run_stage(int sweep);
  template <typename Action>
  auto guarded(int sweep, Action action);

  const Plan& plan_;
  const Placement& placement_;
  HostKernels (*const host_kernels_)(int);
  Shelf& shelf_;
  Inputs inputs_;
  Sharing sharing_;
  std::vector<std::unique_ptr<Sweep>> sweeps_;  // a trip stands in the place of its last member
  std::vector<char> is_launched_, is_started_;
  std::vector<int> trip_;
  std::size_t aboard_ = 0;
  bool propto_ = false;
};

}  // namespace stanforge
