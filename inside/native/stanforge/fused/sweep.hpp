#pragma once
#include <stanforge/sharing/sharing.hpp>
#include <stanforge/fused/layout.hpp>
#include <optional>

namespace stanforge {

// A value that generated code has handed over. One in a branch that was not taken is empty.
struct SweepInput {
  bool is_given = false;
  std::vector<int> sizes;
  Eigen::VectorXd values;              // unless it is a container of data
  cl::Buffer copy;                     // if it is
  std::size_t digest = 0;              // of that copy, if chains may share the device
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
  Sweep(const SweepPlan& plan, const Inputs& inputs, int rows, Sharing& sharing);

  void launch(const Inputs& inputs, bool propto);
  // The sum over the rows, which is NaN if Stan would have thrown.
  double wait();
  bool has_finite_gradient() const { return is_finite_; }
  void connect(const Inputs& inputs, const var& result) const;

 private:
  Counts survey(cl::Kernel& kernel, const std::vector<int>& table, const cl::Buffer& places);

  const SweepPlan& plan_;
  std::vector<Span> spans_;  // place 0 of the totals is the density
  int longest_ = 64;         // of the survey's own arrays, so far
  Eigen::VectorXd values_;
  const std::shared_ptr<CompiledSweep> compiled_ = std::make_shared<CompiledSweep>();
  Sharing& sharing_;
  int number_;  // by which sharing_ knows it
  const Eigen::VectorXd* totals_ = nullptr;
  bool is_finite_ = false;
};

}  // namespace stanforge
