#pragma once
#include <stanforge/fused/layout.hpp>
#include <stanforge/device/argument.hpp>
#include <optional>

namespace stanforge {

// A value that generated code has handed over. One in a branch that was not taken is empty.
struct SweepInput {
  bool is_given = false;
  std::vector<int> sizes;
  Eigen::VectorXd values;                  // unless it is a container of data
  std::optional<cl::Buffer> copy;          // if it is, and the device has work
  std::optional<std::vector<char>> bytes;  // if it is, and compiled code runs on the CPU
  std::size_t digest = 0;                  // of that copy, if chains may share the device
  std::unique_ptr<Argument> argument;      // if it is a parameter, in this evaluation
};

// These rows cannot be fused. The text says why.
struct Unfusable {
  std::string reason;
};

// One generated kernel, ready for one set of data. To make one surveys its rows, and may throw
// Unfusable.
class Sweep {
 public:
  using Inputs = std::vector<SweepInput>;

  virtual ~Sweep() = default;

  void launch(const Inputs& inputs, bool propto);
  // The sum over the rows, which is NaN if Stan would have thrown.
  double wait();
  bool has_finite_gradient() const { return is_finite_; }
  void connect(const Inputs& inputs, const var& result) const;

 protected:
  Sweep(const SweepPlan& plan, const Inputs& inputs);

  virtual void start(bool propto) = 0;
  virtual const Eigen::VectorXd& finish() = 0;

  // One survey, in which each array has room for `longest` elements. It gives a column for each
  // surveyor, as the row compiler's survey.cl has it.
  using Survey = std::function<Eigen::MatrixXi(int longest)>;
  Counts counts_from(const Survey& survey);

  const SweepPlan& plan_;
  std::vector<double> known_;
  std::vector<Span> spans_;  // place 0 of the totals is the density
  Eigen::VectorXd values_;

 private:
  int longest_ = 64;
  const Eigen::VectorXd* totals_ = nullptr;
  bool is_finite_ = false;
};

}  // namespace stanforge
