#pragma once
#include <stanforge/fused/sweep.hpp>
#include <stanforge/sharing/sharing.hpp>

namespace stanforge {

// Its kernel is compiled for what the survey finds.
class DeviceSweep : public Sweep {
 public:
  DeviceSweep(const SweepPlan& plan, const Inputs& inputs, int rows, Sharing& sharing);

 private:
  void start(bool propto) override { sharing_.launch(number_, values_.data(), propto); }
  const Eigen::VectorXd& finish() override { return sharing_.wait(number_); }
  Counts survey(cl::Kernel& kernel, const std::vector<int>& table, const cl::Buffer& places);

  const std::shared_ptr<CompiledSweep> compiled_ = std::make_shared<CompiledSweep>();
  Sharing& sharing_;
  int number_;  // by which sharing_ knows it
};

}  // namespace stanforge
