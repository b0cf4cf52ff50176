#pragma once
#include <stanforge/ordered_sums.hpp>
#include <stanforge/sweep_plan.hpp>
#include <optional>

namespace stanforge {

// A value that generated code has handed over. One in a branch that was not taken is empty.
struct SweepInput {
  bool is_given = false;
  std::vector<int> sizes;
  Eigen::VectorXd values;              // unless it is a container of data
  DeviceCopy copy;                     // if it is
  std::unique_ptr<Argument> argument;  // if it is a parameter, in this evaluation
};

// These rows cannot be fused. The text says why.
struct Unfusable {
  std::string reason;
};

// One generated kernel, ready for one set of data.
class Sweep {
 public:
  using Inputs = std::vector<SweepInput>;

  // Surveys the rows and compiles the kernel for what it finds. It may throw Unfusable.
  Sweep(const SweepPlan& plan, const char* functions, const Inputs& inputs, int rows);

  void launch(const Inputs& inputs, bool propto);
  // The sum over the rows, which is NaN if Stan would have thrown.
  double wait();
  bool has_finite_gradient() const { return totals_->allFinite(); }
  void connect(const Inputs& inputs, const var& result) const;

 private:
  struct Layout;
  struct Counts {
    std::vector<int> least, most;
  };

  void set_data(cl::Kernel& kernel, int index, const Inputs& inputs) const;
  Counts survey(cl::Kernel& kernel, const std::vector<int>& table, const cl::Buffer& places) const;

  const SweepPlan& plan_;
  int rows_;
  // Each input's place in values_, and so in the totals. Place 0 of those is the density.
  std::vector<int> offsets_;
  Eigen::VectorXd values_;
  cl::Buffer known_, sent_;
  std::vector<Launch> launches_;
  cl::Event last_;
  std::optional<OrderedSums> sums_;
  std::optional<Turn> turn_;
  const Eigen::VectorXd* totals_ = nullptr;
};

}  // namespace stanforge
