#pragma once
#ifdef STAN_OPENCL
#include <stanforge/routing.hpp>

namespace stanforge {

template <typename T>
constexpr bool is_on_device = stan::is_nonscalar_prim_or_rev_kernel_expression<T>::value;

// Evaluates an expression once, for the device and for the CPU. A user header's matrix_cl becomes
// a vector on the CPU, unless it is to be a matrix. Its parameters go back to the host.
template <bool is_matrix, typename T>
decltype(auto) prepared(const T& argument) {
  using Reals = std::conditional_t<is_matrix, Eigen::MatrixXd, Eigen::VectorXd>;
  if constexpr (!is_on_device<T>) {
    return stan::math::to_ref(argument);
  } else if constexpr (stan::is_var<T>::value) {
    using Vars = stan::math::promote_scalar_t<var, Reals>;
    if (!argument.size()) return Vars(argument.rows(), is_matrix ? argument.cols() : 1);
    return Vars(stan::math::from_matrix_cl<Eigen::Matrix<var, -1, -1>>(argument).reshaped(
        is_matrix ? argument.rows() : argument.size(), is_matrix ? argument.cols() : 1));
  } else {
    using Scalar = stan::value_type_t<T>;
    stan::math::matrix_cl<Scalar> whole;
    if constexpr (stan::is_matrix_cl<T>::value) {
      // The other half of a triangular matrix holds anything.
      const bool is_entire = argument.view() == stan::math::matrix_cl_view::Entire;
      whole = is_entire ? decltype(whole)(argument.buffer(), argument.rows(), argument.cols())
                        : stan::math::to_matrix_cl(stan::math::from_matrix_cl(argument));
    } else {
      whole = stan::math::eval(argument + 0);
    }
    using Host = std::conditional_t<std::is_integral_v<Scalar>, std::vector<int>, Reals>;
    const int rows = is_matrix ? whole.rows() : whole.size();
    return OnDevice<Host>{{whole.buffer(), rows, is_matrix ? whole.cols() : 1}};
  }
}

template <typename Rule>
constexpr bool is_matrix_at(int position) {
  return std::is_same_v<Rule, CategoricalGlm> && position % 2 == 1;
}

template <typename Rule, bool propto, typename Stans, std::size_t... position,
          typename... Arguments>
auto prepare_and_route(const char* name, Stans stans, std::index_sequence<position...>,
                       const Arguments&... arguments) {
  return route<Rule, propto>(name, stans, prepared<is_matrix_at<Rule>(position)>(arguments)...);
}

template <typename T>
decltype(auto) sent(const T& argument) {
  if constexpr (is_on_device<T>) {
    return argument;
  } else {
    return stan::math::to_matrix_cl(argument);
  }
}

// A GLM in a user header. The device makes x * beta, and Stan's function on the CPU takes that as
// its one predictor.
template <std::size_t x, std::size_t beta, typename Stans, std::size_t... position,
          typename... Arguments>
auto with_product(Stans stans, std::index_sequence<position...>, const Arguments&... arguments) {
  const auto all = std::tie(arguments...);
  // On the device, as_column_vector_or_scalar gives an empty vector one row.
  const auto given = stan::math::eval(on_host(prepared<false>(std::get<beta>(all))));
  const auto weights = stan::math::to_matrix_cl(stan::math::to_vector(given));
  const auto product = stan::math::eval(sent(std::get<x>(all)) * weights);
  const auto for_stan = [&](auto at) {
    if constexpr (at == x) {
      return stan::math::eval(on_host(prepared<true>(product)));
    } else if constexpr (at == beta) {
      return Eigen::VectorXd::Ones(1).eval();
    } else {
      return stan::math::eval(on_host(prepared<false>(std::get<at>(all))));
    }
  };
  return stans(for_stan(std::integral_constant<std::size_t, position>{})...);
}

}  // namespace stanforge

// Generated code calls stanforge::NAME. The overloads in stan::math take the place of Stan's for
// arguments on the device, which only a user header can pass.
#define STANFORGE_DISTRIBUTION(name, Rule)                                            \
  namespace stanforge {                                                               \
  template <bool propto, typename... Arguments>                                       \
  auto name(const Arguments&... arguments) {                                          \
    return prepare_and_route<Rule, propto>(                                           \
        #name, [](const auto&... each) { return stan::math::name<propto>(each...); }, \
        std::index_sequence_for<Arguments...>{}, arguments...);                       \
  }                                                                                   \
  }                                                                                   \
  namespace stan::math {                                                              \
  template <bool propto, typename... Arguments,                                       \
            std::enable_if_t<(stanforge::is_on_device<Arguments> || ...)>* = nullptr> \
  auto name(const Arguments&... arguments) {                                          \
    return stanforge::name<propto>(arguments...);                                     \
  }                                                                                   \
  }

#define STANFORGE_GLM(name, x, beta)                                                  \
  namespace stan::math {                                                              \
  template <bool propto, typename... Arguments,                                       \
            std::enable_if_t<(stanforge::is_on_device<Arguments> || ...)>* = nullptr> \
  auto name(const Arguments&... arguments) {                                          \
    return stanforge::with_product<x, beta>(                                          \
        [](const auto&... each) { return stan::math::name<propto>(each...); },        \
        std::index_sequence_for<Arguments...>{}, arguments...);                       \
  }                                                                                   \
  }

#define STANFORGE_TAIL(family, name, Rule, finish)                                    \
  namespace stan::math {                                                              \
  template <typename... Arguments,                                                    \
            std::enable_if_t<(stanforge::is_on_device<Arguments> || ...)>* = nullptr> \
  auto family##_##name(const Arguments&... arguments) {                               \
    return finish(stanforge::prepare_and_route<stanforge::Rule, false>(               \
        #family "_tail",                                                              \
        [](const auto&... each) {                                                     \
          if constexpr (stanforge::Rule::terms == 0) {                                \
            return stan::math::family##_lcdf(each...);                                \
          } else {                                                                    \
            return stan::math::family##_lccdf(each...);                               \
          }                                                                           \
        },                                                                            \
        std::index_sequence_for<Arguments...>{}, arguments...));                      \
  }                                                                                   \
  }

#define STANFORGE_TAILS(family)                \
  STANFORGE_TAIL(family, lcdf, Distribution, ) \
  STANFORGE_TAIL(family, lccdf, UpperTail, )   \
  STANFORGE_TAIL(family, cdf, Distribution, exp)

// All that stanc offloads. `verify --full` tries each one that stanc names.
STANFORGE_DISTRIBUTION(bernoulli_logit_lpmf, Distribution)
STANFORGE_DISTRIBUTION(bernoulli_lpmf, Bernoulli)
STANFORGE_DISTRIBUTION(beta_lpdf, Distribution)
STANFORGE_DISTRIBUTION(beta_proportion_lpdf, Distribution)
STANFORGE_DISTRIBUTION(binomial_logit_lpmf, Distribution)
STANFORGE_DISTRIBUTION(binomial_lpmf, Distribution)
STANFORGE_DISTRIBUTION(cauchy_lpdf, Distribution)
STANFORGE_DISTRIBUTION(chi_square_lpdf, Distribution)
STANFORGE_DISTRIBUTION(double_exponential_lpdf, Distribution)
STANFORGE_DISTRIBUTION(exp_mod_normal_lpdf, Distribution)
STANFORGE_DISTRIBUTION(exponential_lpdf, Distribution)
STANFORGE_DISTRIBUTION(frechet_lpdf, Distribution)
STANFORGE_DISTRIBUTION(gamma_lpdf, Distribution)
STANFORGE_DISTRIBUTION(gumbel_lpdf, Distribution)
STANFORGE_DISTRIBUTION(inv_chi_square_lpdf, Distribution)
STANFORGE_DISTRIBUTION(inv_gamma_lpdf, Distribution)
STANFORGE_DISTRIBUTION(logistic_lpdf, Distribution)
STANFORGE_DISTRIBUTION(lognormal_lpdf, Distribution)
STANFORGE_DISTRIBUTION(neg_binomial_2_log_lpmf, Distribution)
STANFORGE_DISTRIBUTION(neg_binomial_2_lpmf, Distribution)
STANFORGE_DISTRIBUTION(neg_binomial_lpmf, Distribution)
STANFORGE_DISTRIBUTION(normal_lpdf, Distribution)
STANFORGE_DISTRIBUTION(pareto_lpdf, Distribution)
STANFORGE_DISTRIBUTION(pareto_type_2_lpdf, Distribution)
STANFORGE_DISTRIBUTION(poisson_log_lpmf, Distribution)
STANFORGE_DISTRIBUTION(poisson_lpmf, Distribution)
STANFORGE_DISTRIBUTION(rayleigh_lpdf, Distribution)
STANFORGE_DISTRIBUTION(scaled_inv_chi_square_lpdf, Distribution)
STANFORGE_DISTRIBUTION(skew_normal_lpdf, Distribution)
STANFORGE_DISTRIBUTION(std_normal_lpdf, StdNormal)
STANFORGE_DISTRIBUTION(student_t_lpdf, Distribution)
STANFORGE_DISTRIBUTION(uniform_lpdf, Distribution)
STANFORGE_DISTRIBUTION(weibull_lpdf, Distribution)

STANFORGE_DISTRIBUTION(categorical_logit_glm_lpmf, CategoricalGlm)

// In a model, these are the row compiler's.
STANFORGE_GLM(bernoulli_logit_glm_lpmf, 1, 3)
STANFORGE_GLM(binomial_logit_glm_lpmf, 2, 4)
STANFORGE_GLM(neg_binomial_2_log_glm_lpmf, 1, 3)
STANFORGE_GLM(normal_id_glm_lpdf, 1, 3)
STANFORGE_GLM(ordered_logistic_glm_lpmf, 1, 2)
STANFORGE_GLM(poisson_log_glm_lpmf, 1, 3)

// Those of kernels/tails.cl that Stan has on the device, with the faults that it has on the CPU.
STANFORGE_TAILS(cauchy)
STANFORGE_TAILS(exponential)
STANFORGE_TAILS(frechet)
STANFORGE_TAILS(gumbel)
STANFORGE_TAILS(logistic)
STANFORGE_TAILS(lognormal)
STANFORGE_TAILS(normal)
STANFORGE_TAILS(std_normal)
STANFORGE_TAILS(weibull)

#undef STANFORGE_DISTRIBUTION
#undef STANFORGE_GLM
#undef STANFORGE_TAIL
#undef STANFORGE_TAILS
#endif
