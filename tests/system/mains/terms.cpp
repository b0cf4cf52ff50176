// Takes the place of CmdStan's main. Prints our densities beside Stan's, with each argument as data
// and as a parameter, and with and without constants. Second-order autodiff gets Stan's formula
// always, so the points are those at which it still has digits.
#include <stan/math/fwd.hpp>
#include <stan/math.hpp>
#include <cstdio>

using Parameter = stan::math::fvar<stan::math::fvar<double>>;
using stanforge::Rows;

// Each parameter moves at its own rate, so that one derivative tries them all.
double rate(int position) { return 1 + 0.37 * position; }

template <bool is_parameter, typename T>
auto given(T value, int position) {
  if constexpr (is_parameter) {
    return Parameter(value, rate(position));
  } else {
    return value;
  }
}

template <int terms, typename Ours, typename Stans, int... at, typename... Values>
void compare(const char* name, Ours ours, Stans stans, std::integer_sequence<int, at...>,
             Values... values) {
  constexpr int integers = ((std::is_integral_v<Values> << at) | ...);
  constexpr int reals = ~integers & ((1 << sizeof...(at)) - 1);
  // With constants, every term is kept whichever arguments are parameters.
  if constexpr (terms && (terms == (Rows::CONSTANTS | reals) || !(terms & ~reals))) {
    const Rows::Row row = ours(terms, values...);
    const double slope = ((terms >> at & 1 ? rate(at) * row.by[at] : 0) + ...);
    const Parameter theirs = stans(std::bool_constant < terms<Rows::CONSTANTS>{},
                                   given < (terms >> at & 1) != 0 > (values, at)...);
    std::printf("{\"name\": \"%s\", \"terms\": %d, \"ours\": [%.17g, %.17g], ", name, terms,
                row.density, slope);
    std::printf("\"stans\": [%.17g, %.17g]}\n", theirs.val_.val_, theirs.d_.val_);
  }
  if constexpr (terms) {
    compare<terms - 1>(name, ours, stans, std::integer_sequence<int, at...>{}, values...);
  }
}

template <typename Ours, typename Stans>
auto comparing(const char* name, Ours ours, Stans stans) {
  return [=](auto... values) {
    compare<31>(name, ours, stans, std::make_integer_sequence<int, sizeof...(values)>{}, values...);
  };
}

#define DENSITY(name)                                                             \
  const auto name = comparing(#name, &Rows::name, [](auto propto, auto... each) { \
    return stan::math::name<decltype(propto)::value>(each...);                    \
  });                                                                             \
  name

int main() {
  DENSITY(bernoulli_lpmf)(1, 0.3), bernoulli_lpmf(0, 0.3);
  DENSITY(bernoulli_logit_lpmf)(1, 0.3), bernoulli_logit_lpmf(0, -22.0);
  DENSITY(beta_lpdf)(0.3, 1.5, 2.5), beta_lpdf(0.3, 700.0, 1500.0);
  DENSITY(beta_proportion_lpdf)(0.3, 0.4, 2.5), beta_proportion_lpdf(0.3, 0.31, 2500.0);
  DENSITY(binomial_lpmf)(2, 7, 0.3), binomial_lpmf(700, 2500, 0.3);
  DENSITY(binomial_logit_lpmf)(2, 7, 0.3), binomial_logit_lpmf(1400, 2500, 0.3);
  DENSITY(cauchy_lpdf)(0.3, 1.5, 2.5);
  DENSITY(chi_square_lpdf)(0.3, 1.5), chi_square_lpdf(2400.0, 2500.0);
  DENSITY(double_exponential_lpdf)(0.3, 1.5, 2.5);
  DENSITY(exp_mod_normal_lpdf)(0.3, 1.5, 2.5, 0.7), exp_mod_normal_lpdf(0.3, 1.5, 2.5, 4.0);
  DENSITY(exponential_lpdf)(0.3, 1.5);
  DENSITY(frechet_lpdf)(1.3, 1.5, 2.5);
  DENSITY(gamma_lpdf)(0.3, 1.5, 2.5), gamma_lpdf(0.6, 1500.0, 2400.0);
  DENSITY(gumbel_lpdf)(0.3, 1.5, 2.5);
  DENSITY(inv_chi_square_lpdf)(0.3, 1.5), inv_chi_square_lpdf(0.00041, 2500.0);
  DENSITY(inv_gamma_lpdf)(0.3, 1.5, 2.5), inv_gamma_lpdf(1.7, 1500.0, 2400.0);
  DENSITY(logistic_lpdf)(0.3, 1.5, 2.5);
  DENSITY(lognormal_lpdf)(0.3, 1.5, 2.5);
  DENSITY(neg_binomial_lpmf)(3, 1.5, 2.5), neg_binomial_lpmf(3, 500.0, 250.0);
  DENSITY(neg_binomial_2_lpmf)(3, 1.5, 2.5), neg_binomial_2_lpmf(3, 1.5, 500.0);
  DENSITY(neg_binomial_2_log_lpmf)(0, 1.5, 2.5), neg_binomial_2_log_lpmf(1300, 7.0, 2.5);
  DENSITY(normal_lpdf)(0.3, 1.5, 2.5);
  DENSITY(pareto_lpdf)(2.3, 1.5, 2.5);
  DENSITY(pareto_type_2_lpdf)(2.3, 1.5, 2.5, 0.7);
  DENSITY(poisson_lpmf)(3, 1.5), poisson_lpmf(1300, 1250.0);
  DENSITY(poisson_log_lpmf)(3, 1.5), poisson_log_lpmf(1300, 7.1);
  DENSITY(rayleigh_lpdf)(0.3, 1.5);
  DENSITY(scaled_inv_chi_square_lpdf)(0.3, 1.5, 2.5), scaled_inv_chi_square_lpdf(6.0, 2500.0, 2.5);
  DENSITY(skew_normal_lpdf)(0.3, 1.5, 2.5, 0.7), skew_normal_lpdf(0.3, 1.5, 2.5, 65.0);
  DENSITY(std_normal_lpdf)(0.3);
  DENSITY(student_t_lpdf)(0.3, 3.5, 1.5, 2.5), student_t_lpdf(0.3, 350.0, 1.5, 2.5);
  DENSITY(uniform_lpdf)(0.3, -1.5, 2.5);
  DENSITY(weibull_lpdf)(0.3, 1.5, 2.5);
}
