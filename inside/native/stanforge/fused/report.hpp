#pragma once
#include <stanforge/fused/placement.hpp>

namespace stanforge {

// Where a gradient's work runs, in words and as JSON. docs/explain.md has the keys.
class Report {
 public:
  // `refusal` says why nothing may run on the device, if so.
  Report(const Plan& plan, const Placement& placement, const std::string& refusal);

  // Empty unless most of the work stays on the CPU.
  std::string notice() const;
  std::string json(long evaluations) const;

 private:
  bool is_fused(std::size_t statement) const;
  const std::string& reason(std::size_t statement) const;

  const Plan& plan_;
  const Placement& placement_;
  const std::string refusal_;
  const std::vector<Placement::Work> work_;
  Placement::Work total_;
};

}  // namespace stanforge
