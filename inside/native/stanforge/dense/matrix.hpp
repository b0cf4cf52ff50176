#pragma once
#include <stanforge/dense/factor.hpp>
#include <stanforge/dense/turn.hpp>

namespace stanforge::dense {

// A square matrix that the host does not hold: a formula, or a multiple of a Cholesky factor. T is
// the scalar that Stan's matrix would have, which decides the terms that `~` drops.
template <typename T>
class Matrix {
 public:
  explicit Matrix(Formula formula) : formula_(formula), rows_(rows_of(formula)) {}
  Matrix(FactorPointer factor, long rows, T scale) : scale_(scale), rows_(rows), factor_(factor) {}

  template <typename Other>
  explicit Matrix(const Matrix<Other>& other)
      : formula_(other.formula_),
        scale_(other.scale_),
        rows_(other.rows_),
        factor_(other.factor_) {}

  int rows() const { return rows_; }
  bool is_factor() const { return !formula_; }
  const T& scale() const { return scale_; }

  const Formula& formula() const {
    if (is_factor()) Turn::current->give_up("a Cholesky factor is changed element by element");
    return formula_;
  }

  const FactorPointer& factor() const {
    if (!is_factor()) Turn::current->give_up("a variable is a Cholesky factor only at times");
    return factor_;
  }

  // A variable is factorised once, however many functions need that.
  Matrix decomposed(bool is_general = false) const {
    if (const Formula& own = formula(); !factor_) factor_ = factorised(own, is_general);
    return {factor_, rows_, 1};
  }

 private:
  template <typename>
  friend class Matrix;

  Formula formula_;
  T scale_ = 1;
  long rows_;
  mutable FactorPointer factor_;
};

// Stands for one of the model's variables, which then has its rows but no columns. Changes to its
// diagonal wait until it is read.
template <typename Stans, typename T = stan::scalar_type_t<Stans>>
class Variable {
 public:
  explicit Variable(Stans& stans) : stans_(stans) {}

  void declare(int rows, int columns) {
    require_size(rows == columns);
    assign(Matrix<double>(constant(Values(NAN), rows)));
  }

  // As in Stan, an empty variable takes any size.
  template <typename Other>
  void assign(const Matrix<Other>& value) {
    require_size(!value_ || !value_->rows() || value.rows() == value_->rows());
    value_ = Matrix<T>(value);
    added_.clear();
    stans_ = Stans(Eigen::MatrixXd(value.rows(), 0));
  }

  // In place of the inner one of two loops over the elements.
  template <typename Make>
  void fill(bool is_first_pass, int rows, bool has_diagonal, Make make) {
    if (!is_first_pass) return;
    require_size(rows == value().rows());
    const Formula all = applied("add", make().formula(), constant(Values(0), rows));
    assign(Matrix<T>(has_diagonal ? all : applied("beside_diagonal", all, value().formula())));
  }

  // The index is Stan's.
  void add_to_diagonal(int index, const T& x) {
    require(value_ && index >= 1 && index <= value_->rows());
    if (added_.empty()) {
      added_.assign(value_->rows(), T(0));
      is_replaced_.assign(value_->rows(), 0);
    }
    added_[index - 1] += x;
  }

  void set_diagonal(int index, const T& x) {
    add_to_diagonal(index, 0);
    added_[index - 1] = x;
    is_replaced_[index - 1] = 1;
  }

  const Matrix<T>& value() {
    require(value_.has_value());
    if (added_.empty()) return *value_;
    Formula old = value_->formula();
    if (std::count(is_replaced_.begin(), is_replaced_.end(), 1))
      old = applied("unless", old, of_pairs("diagonal", Values(is_replaced_)));
    assign(Matrix<T>(applied("add", old, of_pairs("diagonal", Values(added_)))));
    return *value_;
  }

 private:
  Stans& stans_;
  std::optional<Matrix<T>> value_;
  std::vector<T> added_;
  std::vector<int> is_replaced_;
};

}  // namespace stanforge::dense
