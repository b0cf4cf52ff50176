#pragma once
#include <stan/math.hpp>

namespace stanforge {

using stan::math::var;

#include <stanforge/device/constants.cl>

template <typename T>
int are_cut_points(const T& cuts) {
  const auto values = stan::math::eval(stan::math::value_of_rec(cuts));
  const double *first = values.data(), *end = first + values.size();
  return first != end && std::all_of(first, end, [](double it) { return std::isfinite(it); }) &&
         std::adjacent_find(first, end, std::greater_equal<double>()) == end;
}

// An argument of any shape, data or parameter, for code that is compiled once for all models.
// It may point into what it was made from.
class Argument {
 public:
  template <typename T>
  explicit Argument(const T& x) : is_integer(std::is_integral_v<stan::scalar_type_t<T>>) {
    if constexpr (stan::is_stan_scalar_v<T>) {
      is_scalar = true;
      is_integer = false;
      gather(1, 1, [&](Eigen::Index, Eigen::Index) -> const T& { return x; });
    } else if constexpr (stan::is_var_matrix<T>::value) {
      take(x.val());
      adjoints_ = zeros(size());
      stan::math::reverse_pass_callback([whole = x, by = adjoints_]() mutable {
        whole.adj() += Eigen::Map<Eigen::MatrixXd>(by, whole.rows(), whole.cols());
      });
    } else if constexpr (!stan::is_std_vector<T>::value) {
      take(x);
    } else if constexpr (stan::is_autodiff_v<T>) {
      gather(x.size(), 1, [&](Eigen::Index i, Eigen::Index) { return x[i]; });
    } else {
      rows = x.size();
      host = x.data();
    }
  }

  Argument(const Argument&) = delete;

  Eigen::Index size() const { return rows * columns; }
  std::size_t bytes() const { return size() * (is_integer ? sizeof(int) : sizeof(double)); }
  bool is_parameter() const { return cells_ || adjoints_; }
  // A parameter's adjoints gain these derivatives, times a weight.
  void gain(double weight, const double* derivatives) const;

  Eigen::Index rows = 1, columns = 1;
  bool is_scalar = false, is_integer;
  const void* host = nullptr;  // by columns

 private:
  static double* zeros(Eigen::Index count);

  template <typename T>
  void take(const T& x) {
    if constexpr (std::is_same_v<typename T::Scalar, double> &&
                  (T::Flags & Eigen::DirectAccessBit) != 0) {
      if ((x.rows() == 1 || x.rowStride() == 1) && (x.cols() == 1 || x.colStride() == x.rows())) {
        rows = x.rows();
        columns = x.cols();
        host = x.data();
        return;
      }
    }
    gather(x.rows(), x.cols(), [&](Eigen::Index i, Eigen::Index j) { return x.coeff(i, j); });
  }

  template <typename Element>
  void gather(Eigen::Index height, Eigen::Index width, Element element) {
    constexpr bool of_vars = stan::is_var<decltype(element(0, 0))>::value;
    rows = height;
    columns = width;
    own_.resize(size());
    host = own_.data();
    if constexpr (of_vars) {
      cells_ = stan::math::ChainableStack::instance_->memalloc_.alloc_array<Cell>(size());
    }
    for (Eigen::Index j = 0, at = 0; j < columns; j++) {
      for (Eigen::Index i = 0; i < rows; i++, at++) {
        own_[at] = stan::math::value_of(element(i, j));
        if constexpr (of_vars) cells_[at] = element(i, j).vi_;
      }
    }
  }

  using Cell = stan::math::vari*;
  Eigen::VectorXd own_;
  // Where a parameter's derivatives go. Both point into Stan's arena.
  Cell* cells_ = nullptr;
  double* adjoints_ = nullptr;
};

}  // namespace stanforge
