#pragma once
#ifdef STAN_OPENCL
#include <stanforge/glm.hpp>
#include <stanforge/turns.hpp>

namespace stanforge::glm {

// From the arguments of each Stan function to a Call.
template <Family family, typename Result, typename Y, typename X, typename A, typename B>
Result fused(bool propto, const Y& y, const X& x, const A& a, const B& b) {
  if constexpr (family == ORDERED) {
    return log_density<Result>({family, propto, device_value(x), b, a, device_value(y)});
  } else {
    return log_density<Result>({family, propto, device_value(x), a, b, device_value(y)});
  }
}

template <Family family, typename Result, typename A, typename B, typename C, typename D,
          typename E>
Result fused(bool propto, const A& a, const B& b, const C& c, const D& d, const E& e) {
  if constexpr (family == BINOMIAL) {
    return log_density<Result>({family, propto, device_value(c), d, e, device_value(a), device_value(b)});
  } else if constexpr (family == NORMAL) {
    return log_density<Result>({family, propto, device_value(b), c, d, {}, {}, e, a});
  } else {
    static_assert(stan::is_stan_scalar<E>::value, "stanc gives this GLM one precision");
    return log_density<Result>({family, propto, device_value(b), c, d, device_value(a), {}, e});
  }
}

// Stan's own kernels keep two cases: predictors that are parameters, and very many classes.
template <Family family, typename Unfused, typename... Arguments>
Density<Arguments...> choose(bool propto, Unfused unfused, const Arguments&... arguments) {
  using X = std::tuple_element_t<family == BINOMIAL ? 2 : 1, std::tuple<Arguments...>>;
  const Turn turn;
  if constexpr (is_parameter<X>) {
    return unfused(device_value(arguments)...);
  } else {
    if constexpr (family == ORDERED || family == CATEGORICAL) {
      const auto& by_class = std::get<family == ORDERED ? 3 : 2>(std::tie(arguments...));
      if (host_value(by_class).size() > MOST_CLASSES) {
        return unfused(device_value(arguments)...);
      }
    }
    return fused<family, Density<Arguments...>>(propto, arguments...);
  }
}

}  // namespace stanforge::glm

#define STANFORGE_GLM(name, family)                                                     \
  template <bool propto, typename... Arguments,                                         \
            stanforge::require_any_deferred<Arguments...>* = nullptr>                   \
  stanforge::Density<Arguments...> name(const Arguments&... arguments) {                \
    return stanforge::glm::choose<stanforge::glm::family>(                              \
        propto, [](const auto&... a) { return name<propto>(a...); }, arguments...);     \
  }

namespace stan::math {
STANFORGE_GLM(bernoulli_logit_glm_lpmf, BERNOULLI)
STANFORGE_GLM(binomial_logit_glm_lpmf, BINOMIAL)
STANFORGE_GLM(poisson_log_glm_lpmf, POISSON)
STANFORGE_GLM(neg_binomial_2_log_glm_lpmf, NEGATIVE_BINOMIAL)
STANFORGE_GLM(normal_id_glm_lpdf, NORMAL)
STANFORGE_GLM(ordered_logistic_glm_lpmf, ORDERED)
STANFORGE_GLM(categorical_logit_glm_lpmf, CATEGORICAL)
}  // namespace stan::math

#undef STANFORGE_GLM
#endif
