#pragma once
#include <stanforge/dense/matrix.hpp>

// What the compiler's C++ calls in place of Stan's functions. Whatever Stan would refuse throws.
namespace stanforge::dense {

template <typename... T>
using Scalar = stan::return_type_t<T...>;
template <typename T>
constexpr bool IS_VAR = std::is_same_v<T, stan::math::var>;

// The ways to make a matrix.

template <typename X>
Matrix<Scalar<X>> scalar(const X& x) {
  return Matrix<Scalar<X>>(constant(Values(x)));
}

template <typename X>
Matrix<Scalar<X>> rep_matrix(const X& x, int rows, int columns) {
  require_size(rows == columns && rows >= 0);
  return Matrix<Scalar<X>>(constant(Values(x), rows));
}

template <typename X>
Matrix<Scalar<X>> diag_matrix(const X& x) {
  return Matrix<Scalar<X>>(of_pairs("diagonal", Values(x)));
}

inline Matrix<double> identity_matrix(int rows) {
  require(rows >= 0);
  return dense::diag_matrix(std::vector<double>(rows, 1));
}

// Of a loop's counter. The rule says whether it is the earlier or the later index of an element.
template <typename Element, typename T = Scalar<std::invoke_result_t<Element, int>>>
Matrix<T> listed(const char* rule, int rows, Element element) {
  Values list;
  list.take(std::max(rows, 0), 1, [&](long i, long) { return element(i + 1); });
  return Matrix<T>(of_pairs(rule, std::move(list)));
}

template <typename Element>
auto summed(int count, Element element) {
  Formula sum = constant(Values(0));
  for (int at = 1; at <= count; at++) sum = applied("add", sum, element(at).formula());
  return decltype(element(1))(sum);
}

template <typename X>
Matrix<Scalar<X>> sent(const X& x) {
  require_size(x.rows() == x.cols());
  Formula found;
  if constexpr (std::is_same_v<Scalar<X>, double>) {
    if constexpr ((X::Flags & Eigen::DirectAccessBit) != 0) {
      if (x.rowStride() == 1 && x.colStride() == x.rows()) found = of_data(x.data(), x.rows());
    }
  }
  return Matrix<Scalar<X>>(found ? found : of_host(Values(x), x.rows()));
}

template <typename X, typename S, typename L = double, typename P = double>
auto gp_cov(const char* kind, const X& x, const S& magnitude, const L& scale = 1,
            const P& period = 1) {
  std::vector<Values> dimensions, scales;
  if constexpr (stan::is_stan_scalar_v<stan::value_type_t<X>>) {
    dimensions.emplace_back(x);
  } else {
    dimensions.resize(x.empty() ? 1 : x[0].size());
    for (const auto& point : x) require(point.size() == x[0].size());
    for (std::size_t d = 0; d < dimensions.size(); d++)
      dimensions[d].take(x.size(), 1, [&](long i, long) { return x[i].coeff(d); });
  }
  if constexpr (stan::is_stan_scalar_v<L>) {
    scales.emplace_back(scale);
  } else {
    for (const auto& each : scale) scales.emplace_back(each);
    require(scales.size() == dimensions.size());
  }
  return Matrix<Scalar<X, S, L, P>>(covariance(kind, std::move(dimensions), Values(magnitude),
                                               std::move(scales), Values(period)));
}

// A user's function returns an empty matrix, and leaves its own for the caller here.
template <typename T>
inline thread_local std::optional<Matrix<T>> left_for_caller;

template <typename T, typename A>
Eigen::Matrix<T, -1, -1> handed_back(const Matrix<A>& a) {
  left_for_caller<T>.emplace(a);
  return {};
}

template <typename X>
Matrix<Scalar<X>> taken_back(const X& returned) {
  const auto left = std::exchange(left_for_caller<Scalar<X>>, std::nullopt);
  return left ? *left : sent(returned);
}

// From matrices to a matrix.

template <typename A>
Matrix<A> each(const char* rule, const Matrix<A>& a) {
  return Matrix<A>(applied(rule, a.formula()));
}

template <typename A, typename B>
Matrix<Scalar<A, B>> each(const char* rule, const Matrix<A>& a, const Matrix<B>& b) {
  return Matrix<Scalar<A, B>>(applied(rule, a.formula(), b.formula()));
}

template <typename A, typename X>
Matrix<Scalar<A, X>> scaled(const Matrix<A>& a, const X& x) {
  if (a.is_factor()) return {a.factor(), a.rows(), a.scale() * x};
  return each("multiply", a, scalar(x));
}

template <typename A, typename X>
Matrix<Scalar<A, X>> add_diag(const Matrix<A>& a, const X& x) {
  if constexpr (stan::is_stan_scalar_v<X>) {
    return each("add", a, scaled(identity_matrix(a.rows()), x));
  } else {
    return each("add", a, dense::diag_matrix(x));
  }
}

template <typename A, typename X>
Matrix<Scalar<A, X>> quad_form_diag(const Matrix<A>& a, const X& x) {
  return each("multiply", a, Matrix<Scalar<X>>(of_pairs("product", Values(x))));
}

template <typename A>
Matrix<A> cholesky_decompose(const Matrix<A>& a) {
  return a.decomposed();
}

// From a factor to the host's values.

template <typename A>
Eigen::Matrix<A, -1, -1> fetched(const Matrix<A>& l) {
  const auto triangle = triangle_of(l.factor(), IS_VAR<A>).template as<A>();
  Eigen::Matrix<A, -1, -1> whole = Eigen::Matrix<A, -1, -1>::Constant(l.rows(), l.rows(), A(0));
  for (long length = l.rows(), at = 0; length; at += length--) {
    whole.col(l.rows() - length).tail(length) = triangle.segment(at, length);
  }
  return whole;
}

template <typename A>
Eigen::Matrix<A, -1, 1> diagonal(const Matrix<A>& l) {
  return stan::math::multiply(l.scale(), diagonal_of(l.factor(), IS_VAR<A>).template as<A>());
}

template <typename A, typename X, typename T = Scalar<A, X>>
Eigen::Matrix<T, -1, 1> from_side(Side side, const Matrix<A>& l, const X& x) {
  const auto y = applied(l.factor(), side, Values(x), IS_VAR<T>).template as<T>();
  return stan::math::multiply(side < SOLVE ? l.scale() : A(1 / l.scale()), y);
}

template <typename A, typename X>
auto multiply(const Matrix<A>& l, const X& x) {
  return from_side(TIMES, l, x);
}

template <typename A, typename X>
auto mdivide_left_tri_low(const Matrix<A>& l, const X& x) {
  return from_side(SOLVE, l, x);
}

template <typename A>
A log_of_diagonal(const Matrix<A>& l) {
  require(l.scale() > 0);
  return stan::math::sum(stan::math::log(dense::diagonal(l)));
}

// From a formula to the host's values.

template <typename A, typename X>
auto mdivide_left_spd(const Matrix<A>& a, const X& x) {
  return from_side(TRANSPOSE_SOLVE, a.decomposed(), from_side(SOLVE, a.decomposed(), x));
}

template <typename A, typename X>
auto mdivide_left(const Matrix<A>& a, const X& x) {
  a.decomposed(true);
  return dense::mdivide_left_spd(a, x);
}

template <typename A>
A log_determinant(const Matrix<A>& a) {
  if (a.is_factor()) return log_of_diagonal(a);
  return 2 * log_of_diagonal(a.decomposed(true));
}

// The densities of one vector. With TRANSPOSE_TIMES, the factor is that of the precision.

template <bool propto, typename Y, typename M, typename A, typename T = Scalar<Y, M, A>>
T normal_of_factor(Side side, const Y& y, const M& mu, const Matrix<A>& l) {
  using stan::math::include_summand;
  require(l.scale() > 0 && l.rows() > 0);
  const auto centred =
      stan::math::subtract(Values(y).as<Scalar<Y>>(), Values(mu).as<Scalar<M>>()).eval();
  T sum = -0.5 * stan::math::dot_self(from_side(side, l, centred));
  if constexpr (include_summand<propto, A>::value)
    sum += (side == SOLVE ? -1 : 1) * log_of_diagonal(l);
  if constexpr (!propto) sum += stan::math::NEG_LOG_SQRT_TWO_PI * l.rows();
  return include_summand<propto, T>::value ? sum : T(0);
}

template <bool propto, typename Y, typename M, typename A>
auto multi_normal_cholesky_lpdf(const Y& y, const M& mu, const Matrix<A>& l) {
  return normal_of_factor<propto>(SOLVE, y, mu, l);
}

template <bool propto, typename Y, typename M, typename A>
auto multi_normal_lpdf(const Y& y, const M& mu, const Matrix<A>& a) {
  return normal_of_factor<propto>(SOLVE, y, mu, a.decomposed());
}

template <bool propto, typename Y, typename M, typename A>
auto multi_normal_prec_lpdf(const Y& y, const M& mu, const Matrix<A>& a) {
  return normal_of_factor<propto>(TRANSPOSE_TIMES, y, mu, a.decomposed());
}

// stanc may store a variable in one autodiff node.
template <typename To, typename X>
auto like(const X& x) {
  if constexpr (stan::is_std_vector<To>::value) {
    return like<stan::value_type_t<To>>(x);
  } else if constexpr (stan::is_var_matrix<To>::value && stan::is_eigen<X>::value &&
                       IS_VAR<Scalar<X>>) {
    return stan::math::to_var_value(x.eval());
  } else {
    return stan::plain_type_t<X>(x);
  }
}

}  // namespace stanforge::dense
