#include <stan/math.hpp>

template <typename... Ts>
using matrix_of = Eigen::Matrix<stan::return_type_t<Ts...>, Eigen::Dynamic, Eigen::Dynamic>;

// Applies a function of matrices: on the device in the OpenCL build, and on the CPU otherwise.
template <typename F, typename... Ts>
matrix_of<Ts...> on_device(F function, const Ts&... matrices) {
#ifdef STAN_OPENCL
  return stan::math::from_matrix_cl<matrix_of<Ts...>>(
      function(stan::math::to_matrix_cl(matrix_of<Ts>(matrices))...));
#else
  return function(matrix_of<Ts>(matrices)...);
#endif
}

template <typename A, typename B>
matrix_of<A, B> device_product(const A& a, const B& b, std::ostream*) {
  return on_device([](const auto& x, const auto& y) { return stan::math::eval(stan::math::multiply(x, y)); },
                   a, b);
}

template <typename A>
matrix_of<A> device_cholesky(const A& a, std::ostream*) {
  return on_device([](const auto& x) { return stan::math::cholesky_decompose(x); }, a);
}
