#pragma once
#include <stanforge/device/shelf.hpp>
#include <stanforge/fused/carrying.hpp>
#include <stanforge/fused/surveyed_sweep.hpp>
#include <stanforge/sharing/sharing.hpp>

namespace stanforge {

// Kernels that share one trip: each input goes to the device once, and its derivatives are added
// up there. Each kernel is compiled once for all the threads.
class DeviceSweep : public SurveyedSweep {
 public:
  struct Member {
    const SweepPlan& plan;
    int rows;
  };

  DeviceSweep(const std::vector<Member>& members, const Inputs& inputs, Shelf& shelf,
              Sharing& sharing);

  void launch(bool propto) override;
  double wait() override;
  void pass_on(double weight) const override;

 private:
  std::string name_of(const std::vector<Member>& members) const;
  void prepare(const std::vector<Member>& members);
  void place_sent(const std::vector<Member>& members, const std::vector<Member>& stages);
  // These append the total to which each part belongs.
  void add(const std::vector<Member>& members, std::vector<int>& places);
  Draft draft(const Member& member, std::vector<int>& places);

  std::shared_ptr<CompiledSweep> compiled_;
  Sharing& sharing_;
  int number_;                              // by which sharing_ knows it
  std::vector<std::pair<int, Span>> sent_;  // of inputs, in order
  const double* totals_ = nullptr;
};

}  // namespace stanforge
