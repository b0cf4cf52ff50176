#pragma once
#include <stanforge/fused/surveyed_sweep.hpp>

namespace stanforge {

// A sweep of a draw. It gives each row's term, by the row compiler's terms.cl.
class TermSweep : public SurveyedSweep {
 public:
  // While a thread `intercepts`, a sweep that would be fetched throws this in place of a launch.
  // The catcher can then gather the values of many draws, and run those together.
  struct Intercepted {
    TermSweep& sweep;
  };
  static inline thread_local bool intercepts = false;

  struct Part {
    int first_row, end_row, draws;
  };

  // The caller holds the DeviceLock.
  TermSweep(const SweepPlan& plan, const Inputs& inputs, int rows);

  void launch(bool) override;
  double wait() override { return sum_; }
  void pass_on(double) const override {}
  const double* terms() const { return terms_.data(); }

  int rows() const { return kernels_.rows; }
  // How many values a draw has, and those of the latest.
  long stride() const { return totals_count_; }
  void copy_values(double* to) const;
  // Says whether every term is finite.
  bool run(Part part, const cl::Buffer& values, const cl::Buffer& terms);

 private:
  const SweepPlan& plan_;
  CompiledSweep::Kernels kernels_;
  int chunk_;
  bool has_tape_;
  cl::CommandQueue queue_;
  cl::Kernel kernel_;
  std::map<long, Launch> launches_;  // by their number of groups
  cl::Buffer tape_, failed_, sent_, found_;
  Eigen::VectorXd values_, terms_;
  double sum_ = 0;
};

}  // namespace stanforge
