#pragma once
#include <stanforge/deferred.hpp>

// What a model hands to the GLMs, which are compiled once, with the toolchain.
namespace stanforge::glm {

using stan::math::matrix_cl;
using stan::math::var;

// glm_kernels.hpp has the same order.
enum Family { BERNOULLI, BINOMIAL, POISSON, NEGATIVE_BINOMIAL, NORMAL, ORDERED, CATEGORICAL };

// A work-item keeps a sum for each class in a register.
constexpr int MOST_CLASSES = 32;

// One integer, or one for each row.
struct Integers {
  Integers(int value = 0) : value(value) {}
  Integers(const matrix_cl<int>& rows) : resident(&rows) {}

  int value = 0;
  const matrix_cl<int>* resident = nullptr;
};

// A real argument of any shape, data or parameter, on either side.
struct Reals {
  Reals(double value = 0);
  Reals(const var& value);
  Reals(const matrix_cl<double>& values) : resident(&values) {}
  template <typename T>
  Reals(const Deferred<T>& deferred) {
    using Plain = stan::plain_type_t<T>;
    if constexpr (stan::is_var_matrix<T>::value) {
      const Plain whole = deferred.value;
      host = whole.val();
      adjoints = whole.adj().data();
    } else if constexpr (stan::is_std_vector<T>::value) {
      take(deferred.value.data(), deferred.value.size(), 1);
    } else {
      const Plain& whole = deferred.value;
      take(whole.data(), whole.rows(), whole.cols());
    }
  }

  bool is_parameter() const { return cells || adjoints; }
  Eigen::Index size() const { return resident ? resident->size() : host.size(); }
  Eigen::MatrixXd values() const;

  bool is_scalar = false;
  Eigen::MatrixXd host;
  const matrix_cl<double>* resident = nullptr;
  // Where a parameter's derivatives go. Both point into Stan's arena.
  stan::math::vari** cells = nullptr;
  double* adjoints = nullptr;

 private:
  void take(const double* values, Eigen::Index rows, Eigen::Index columns);
  void take(const var* values, Eigen::Index rows, Eigen::Index columns);
};

struct Call {
  Family family;
  bool propto;
  const matrix_cl<double>& x;
  Reals alpha;  // for ORDERED, the cut points
  Reals beta;
  Integers counts, trials;
  Reals scale, y;  // y is NORMAL's outcome, and `counts` the others'
};

// Result is double or var.
template <typename Result>
Result log_density(const Call& call);

}  // namespace stanforge::glm
