// Puts a fault back: the categorical GLM's weights are read by columns, however they are stored.
#include <stan/model/model_header.hpp>
#ifdef STAN_OPENCL
namespace stanforge {
template <bool propto, typename Y, typename X, typename A, typename B>
auto read_by_columns(const Y& y, const X& x, const A& a, const B& b) {
  const stan::plain_type_t<host_t<B>> stored = on_host(b);
  using ByColumns = Eigen::Matrix<stan::scalar_type_t<host_t<B>>, -1, -1>;
  const ByColumns read = Eigen::Map<const ByColumns>(stored.data(), stored.rows(), stored.cols());
  return categorical_logit_glm_lpmf<propto>(y, x, a, read);
}
}  // namespace stanforge
// Generated quantities call Stan's function, which stays as it is.
namespace stan::math {
template <bool propto, typename... Arguments>
auto read_by_columns(const Arguments&... arguments) {
  return categorical_logit_glm_lpmf<propto>(arguments...);
}
}  // namespace stan::math
#define categorical_logit_glm_lpmf read_by_columns
#endif
