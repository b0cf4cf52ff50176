#pragma once
#include <stan/math.hpp>

namespace stanforge::dense {

// A scalar or a container of Stan's, by columns, for code that is compiled once for all models.
struct Values {
  Values() = default;

  template <typename T>
  explicit Values(const T& x) {
    if constexpr (stan::is_stan_scalar_v<T>) {
      take(1, 1, [&](long, long) { return x; });
    } else if constexpr (stan::is_std_vector<T>::value) {
      take(x.size(), 1, [&](long i, long) { return x[i]; });
    } else if constexpr (stan::is_var_matrix<T>::value) {
      *this = Values(stan::math::from_var_value(x));
    } else {
      const auto& whole = stan::math::to_ref(x);
      take(x.rows(), x.cols(), [&](long i, long j) { return whole.coeff(i, j); });
    }
  }

  template <typename Element>
  void take(long rows, long columns, Element element) {
    constexpr bool of_vars = stan::is_var<decltype(element(0, 0))>::value;
    numbers.resize(rows * columns);
    cells.resize(of_vars * size());
    for (long j = 0, at = 0; j < columns; j++) {
      for (long i = 0; i < rows; i++, at++) {
        numbers[at] = stan::math::value_of_rec(element(i, j));
        if constexpr (of_vars) cells[at] = element(i, j).vi_;
      }
    }
  }

  // They have cells if T is var.
  template <typename T>
  Eigen::Matrix<T, -1, 1> as() const {
    Eigen::Matrix<T, -1, 1> found(size());
    for (long at = 0; at < size(); at++) {
      if constexpr (std::is_same_v<T, stan::math::var>) {
        found[at] = cells[at];
      } else {
        found[at] = numbers[at];
      }
    }
    return found;
  }

  long size() const { return numbers.size(); }
  bool is_parameter() const { return !cells.empty(); }

  Eigen::VectorXd numbers;
  std::vector<stan::math::vari*> cells;  // of a parameter, on Stan's tape
};

}  // namespace stanforge::dense
