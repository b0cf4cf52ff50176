#pragma once
#include <stanforge/fused/host_kernels.hpp>
#include <stanforge/fused/sweep.hpp>

namespace stanforge {

// It runs on the calling thread when it is waited for, so that the device can be given work first.
class HostSweep : public Sweep {
 public:
  HostSweep(const SweepPlan& plan, const Inputs& inputs, int rows, HostKernels kernels);

  void launch(bool propto) override;
  double wait() override;
  void pass_on(double weight) const override;

 private:
  bool adds_in_place(int input) const;

  const SweepPlan& plan_;
  const HostKernels kernels_;
  HostCall call_ = {};
  std::vector<double> known_, tape_;
  std::vector<const void*> data_;
  std::vector<const double*> values_;
  std::vector<double*> totals_;
  std::vector<int> most_;
  std::vector<long> starts_ = {0};
  Eigen::VectorXd scratch_;  // the derivatives that cannot be added in place
  std::optional<double> sum_;
};

}  // namespace stanforge
