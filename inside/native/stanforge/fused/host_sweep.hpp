#pragma once
#include <stanforge/fused/host_kernels.hpp>
#include <stanforge/fused/sweep.hpp>

namespace stanforge {

// Its rows run one after another on the CPU, and add their derivatives straight to the totals.
class HostSweep : public Sweep {
 public:
  HostSweep(const SweepPlan& plan, const Inputs& inputs, int rows, HostKernels kernels);

 private:
  void start(bool propto) override;
  const Eigen::VectorXd& finish() override { return sums_; }

  const HostKernels kernels_;
  HostCall call_ = {};
  std::vector<const void*> data_;
  std::vector<int> most_;
  std::vector<long> starts_ = {0};
  std::vector<double> tape_;
  Eigen::VectorXd sums_;
};

}  // namespace stanforge
