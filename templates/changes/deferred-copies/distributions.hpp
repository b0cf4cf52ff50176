#pragma once
#ifdef STAN_OPENCL
#include <stanforge/deferred.hpp>
#include <stanforge/turns.hpp>
#include <cstdlib>

namespace stanforge {

// Up to this many elements, the CPU is done before a copy has been to the device and back.
inline long host_limit() {
  static const char* given = std::getenv("STANFORGE_HOST_LIMIT");
  static const long limit = given && *given ? std::atol(given) : 2048;
  return limit;
}

// Data that is already on the device keeps its distribution there, whatever its size.
template <typename Distribution, typename... Arguments>
Density<Arguments...> route(Distribution distribution, const Arguments&... arguments) {
  if constexpr (!(stan::is_matrix_cl<Arguments>::value || ...)) {
    if (((static_cast<long>(stan::math::size(host_value(arguments))) <= host_limit()) && ...)) {
      return distribution(host_value(arguments)...);
    }
  }
  const Turn turn;
  return distribution(device_value(arguments)...);
}

}  // namespace stanforge

#define STANFORGE_ROUTE(name)                                                           \
  template <bool propto, typename... Arguments,                                         \
            stanforge::require_any_deferred<Arguments...>* = nullptr>                   \
  stanforge::Density<Arguments...> name(const Arguments&... arguments) {                \
    return stanforge::route(                                                            \
        [](auto&&... a) { return name<propto>(std::forward<decltype(a)>(a)...); },      \
        arguments...);                                                                  \
  }

// All that stanc offloads, GLMs aside. `verify --full` compiles each one that stanc names.
namespace stan::math {
STANFORGE_ROUTE(bernoulli_logit_lpmf)
STANFORGE_ROUTE(bernoulli_lpmf)
STANFORGE_ROUTE(beta_lpdf)
STANFORGE_ROUTE(beta_proportion_lpdf)
STANFORGE_ROUTE(binomial_logit_lpmf)
STANFORGE_ROUTE(binomial_lpmf)
STANFORGE_ROUTE(cauchy_lpdf)
STANFORGE_ROUTE(chi_square_lpdf)
STANFORGE_ROUTE(double_exponential_lpdf)
STANFORGE_ROUTE(exp_mod_normal_lpdf)
STANFORGE_ROUTE(exponential_lpdf)
STANFORGE_ROUTE(frechet_lpdf)
STANFORGE_ROUTE(gamma_lpdf)
STANFORGE_ROUTE(gumbel_lpdf)
STANFORGE_ROUTE(inv_chi_square_lpdf)
STANFORGE_ROUTE(inv_gamma_lpdf)
STANFORGE_ROUTE(logistic_lpdf)
STANFORGE_ROUTE(lognormal_lpdf)
STANFORGE_ROUTE(neg_binomial_2_log_lpmf)
STANFORGE_ROUTE(neg_binomial_2_lpmf)
STANFORGE_ROUTE(neg_binomial_lpmf)
STANFORGE_ROUTE(normal_lpdf)
STANFORGE_ROUTE(pareto_lpdf)
STANFORGE_ROUTE(pareto_type_2_lpdf)
STANFORGE_ROUTE(poisson_log_lpmf)
STANFORGE_ROUTE(poisson_lpmf)
STANFORGE_ROUTE(rayleigh_lpdf)
STANFORGE_ROUTE(scaled_inv_chi_square_lpdf)
STANFORGE_ROUTE(skew_normal_lpdf)
STANFORGE_ROUTE(std_normal_lpdf)
STANFORGE_ROUTE(student_t_lpdf)
STANFORGE_ROUTE(uniform_lpdf)
STANFORGE_ROUTE(weibull_lpdf)
}  // namespace stan::math

#undef STANFORGE_ROUTE
#endif
