#pragma once
#include <stanforge/fused/sweep.hpp>
#include <stanforge/sharing/sharing.hpp>

namespace stanforge {

// Kernels that share one trip: each input goes to the device once, and its derivatives are added
// up there. Each kernel is compiled for what its survey finds.
class DeviceSweep : public Sweep {
 public:
  struct Member {
    const SweepPlan& plan;
    int rows;
  };

  DeviceSweep(const std::vector<Member>& members, const Inputs& inputs, Sharing& sharing);

  void launch(bool propto) override;
  double wait() override;
  void pass_on(double weight) const override;

 private:
  // Appends the total to which each of its parts belongs.
  void add(const Member& member, std::vector<int>& places);
  Counts survey(const Member& member, const CompiledSweep::Kernels& kernels,
                const std::vector<int>& table, const cl::Buffer& places);

  const std::shared_ptr<CompiledSweep> compiled_ = std::make_shared<CompiledSweep>();
  Sharing& sharing_;
  int number_;  // by which sharing_ knows it
  const Eigen::VectorXd* totals_ = nullptr;
};

}  // namespace stanforge
