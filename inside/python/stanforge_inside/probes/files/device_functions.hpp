// Stan functions that run on the device in an OpenCL build, and on the CPU in any other.
// stanc itself offloads only distributions, so this is how a model reaches the rest.
#include <stan/math.hpp>

template <typename... Ts>
using matrix_of = Eigen::Matrix<stan::return_type_t<Ts...>, Eigen::Dynamic, Eigen::Dynamic>;

#ifdef STAN_OPENCL
template <typename T>
auto send(const T& matrix) {
  return stan::math::to_matrix_cl(matrix_of<T>(matrix));
}

template <typename T>
auto send_vector(const T& matrix) {
  return send(matrix);
}

template <typename T>
auto send_points(const T& columns) {
  return send(columns);
}

template <typename... Ts, typename R>
matrix_of<Ts...> receive(const R& result) {
  return stan::math::from_matrix_cl<matrix_of<Ts...>>(stan::math::eval(result));
}
#else
template <typename T>
matrix_of<T> send(const T& matrix) {
  return matrix;
}

template <typename T>
auto send_vector(const T& matrix) {
  return send(matrix).col(0).eval();
}

template <typename T>
std::vector<Eigen::VectorXd> send_points(const T& columns) {
  std::vector<Eigen::VectorXd> points;
  for (int i = 0; i < columns.cols(); ++i) points.push_back(columns.col(i));
  return points;
}

template <typename... Ts, typename R>
matrix_of<Ts...> receive(const R& result) {
  return result;
}
#endif

template <typename A, typename B>
matrix_of<A, B> device_product(const A& a, const B& b, std::ostream*) {
  return receive<A, B>(stan::math::multiply(send(a), send(b)));
}

template <typename A>
matrix_of<A> device_tcrossprod(const A& a, std::ostream*) {
  return receive<A>(stan::math::tcrossprod(send(a)));
}

template <typename A>
matrix_of<A> device_cholesky(const A& a, std::ostream*) {
  return receive<A>(stan::math::cholesky_decompose(send(a)));
}

template <typename A, typename B>
matrix_of<A, B> device_left_solve(const A& triangle, const B& b, std::ostream*) {
  return receive<A, B>(stan::math::mdivide_left_tri_low(send(triangle), send(b)));
}

template <typename A, typename B>
matrix_of<A, B> device_right_solve(const A& b, const B& triangle, std::ostream*) {
  return receive<A, B>(stan::math::mdivide_right_tri_low(send(b), send(triangle)));
}

template <typename... Points>
Eigen::MatrixXd gp_covariance(int kernel, const Points&... points) {
  const double sigma = 1.3, length = 0.7;
  using namespace stan::math;
  switch (kernel) {
    case 1:
      return receive<double>(gp_exp_quad_cov(points..., sigma, length));
    case 2:
      return receive<double>(gp_exponential_cov(points..., sigma, length));
    case 3:
      return receive<double>(gp_matern32_cov(points..., sigma, length));
    case 4:
      return receive<double>(gp_matern52_cov(points..., sigma, length));
    default:
      return receive<double>(gp_dot_prod_cov(points..., sigma));
  }
}

template <typename A>
Eigen::MatrixXd device_gp(int kernel, const A& points, std::ostream*) {
  return gp_covariance(kernel, send_points(points));
}

template <typename A, typename B>
Eigen::MatrixXd device_gp_cross(int kernel, const A& points, const B& others, std::ostream*) {
  return gp_covariance(kernel, send_points(points), send_points(others));
}

template <typename A, typename B>
matrix_of<A, B> device_normal_tail(int kind, const A& y, const B& sigma, std::ostream*) {
  using namespace stan::math;
  const auto at = send_vector(y);
  const auto scale = send_vector(sigma);
  return matrix_of<A, B>::Constant(1, 1,
                                   kind == 1   ? normal_cdf(at, 0.25, scale)
                                   : kind == 2 ? normal_lcdf(at, 0.25, scale)
                                               : normal_lccdf(at, 0.25, scale));
}

// Distributions of arguments that are on the device already.
template <typename A, typename B, typename C>
matrix_of<A, B, C> device_regression(const A& y, const B& x, const C& beta, std::ostream*) {
  using namespace stan::math;
  const auto at = send_vector(y);
  const auto weights = send_vector(beta);
  return matrix_of<A, B, C>::Constant(
      1, 1,
      normal_id_glm_lpdf(at, send(x), 0.25, weights, 1.5) + cauchy_lpdf<false>(at + at, 0.25, 2));
}
