#pragma once
#include <stanforge/dense/formula.hpp>
#include <stanforge/dense/workspace.hpp>

namespace stanforge::dense {

// OpenCL in $a and $b, the operands, and in $v, the value.
struct Rule {
  const char *value, *by_a, *by_b = nullptr;
};

struct Term {
  enum Kind { SCALAR, PAIR, ELEMENT, OPERATION } kind;
  long rows;
  bool is_uniform, has_slope;
  Rule rule;
  Formula a, b;
  Values leaf = {};
  Loan matrix = {};
};

// A formula's kernels, and what they read.
class Elements {
 public:
  Elements(Workspace& space, Formula formula);

  // Its lower triangle, and if it `may_be_asymmetric`, the upper one.
  void fill(const Loan& work) const;
  // The parameters gain their part of this adjoint, which has both triangles.
  void pull(const Loan& work) const;

  const std::string& macros() const { return macros_; }
  bool may_be_asymmetric() const { return !matrices_.empty(); }

 private:
  void order(const Term* term);
  void write();
  void launch(cl::Kernel& kernel, int first_matrix) const;

  Workspace& space_;
  const Formula formula_;
  const int tiles_;
  std::map<const Term*, std::string> names_;
  std::vector<const Term*> terms_, lists_, scalars_, summed_;
  std::vector<std::pair<const Term*, Loan>> matrices_;  // each with the place for its adjoint
  std::string macros_;
  Loan numbers_, sums_;
};

}  // namespace stanforge::dense
