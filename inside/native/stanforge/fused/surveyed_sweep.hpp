#pragma once
#include <stanforge/device/lane.hpp>
#include <stanforge/fused/sweep.hpp>

namespace stanforge {

// A sweep on the device, whose kernels are compiled for what their survey finds there.
class SurveyedSweep : public Sweep {
 protected:
  using Sweep::Sweep;

  // Its data and what is known of its inputs, which span_of() has placed.
  CompiledSweep::Kernels arguments_of(const SweepPlan& plan, int rows) const;
  std::string switches_of(const SweepPlan& plan) const;

  // With a layout's table, it also writes the place of each slope.
  Counts survey(const SweepPlan& plan, const CompiledSweep::Kernels& kernels);
  Counts survey(const SweepPlan& plan, const CompiledSweep::Kernels& kernels,
                const std::vector<int>& table, const cl::Buffer& places);
  static void claim_room(const SweepPlan& plan, const Layout& layout);
};

}  // namespace stanforge
