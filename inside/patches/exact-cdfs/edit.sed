0,/^namespace stan {/s//#include <stanforge\/densities\/exact_tails.hpp>\n\n&/

# A qualified name misses the overloads of forward mode, which a model's header declares later.
s/stan::math::\(exp\|log\)(/\1(/g

# One function has another's name in its messages.
/^#ifndef STAN_MATH_PRIM_PROB_SKEW_DOUBLE_EXPONENTIAL_CDF_HPP/,$s/_lcdf";/_cdf";/

# Each function asks ours first, before its checks: ours gives no answer to a bad argument.
/^  static \(constexpr const char\|char const\)\* function = /!b
s/"\(std_normal\)_\([lc]*df\)";/&\n  STANFORGE_RETURN_\2(\1, y)/
s/"\(normal\|lognormal\|logistic\|cauchy\|double_exponential\)_\([lc]*df\)";/&\n  STANFORGE_RETURN_\2(\1, y, mu, sigma)/
s/"\(student_t\)_\([lc]*df\)";/&\n  STANFORGE_RETURN_\2(\1, y, nu, mu, sigma)/
s/"\(skew_normal\)_\([lc]*df\)";/&\n  STANFORGE_RETURN_\2(\1, y, mu, sigma, alpha)/
s/"\(exp_mod_normal\)_\([lc]*df\)";/&\n  STANFORGE_RETURN_\2(\1, y, mu, sigma, lambda)/
s/"\(skew_double_exponential\)_\([lc]*df\)";/&\n  STANFORGE_RETURN_\2(\1, y, mu, sigma, tau)/
s/"\(gumbel\)_\([lc]*df\)";/&\n  STANFORGE_RETURN_\2(\1, y, mu, beta)/
s/"\(von_mises\)_\([lc]*df\)";/&\n  STANFORGE_RETURN_\2(\1, x, mu, k)/
s/"\(exponential\)_\([lc]*df\)";/&\n  STANFORGE_RETURN_\2(\1, y, beta)/
s/"\(rayleigh\)_\([lc]*df\)";/&\n  STANFORGE_RETURN_\2(\1, y, sigma)/
s/"\(weibull\|frechet\)_\([lc]*df\)";/&\n  STANFORGE_RETURN_\2(\1, y, alpha, sigma)/
s/"\(gamma\|inv_gamma\|loglogistic\|beta\)_\([lc]*df\)";/&\n  STANFORGE_RETURN_\2(\1, y, alpha, beta)/
s/"\(beta_proportion\)_\([lc]*df\)";/&\n  STANFORGE_RETURN_\2(\1, y, mu, kappa)/
s/"\(chi_square\|inv_chi_square\)_\([lc]*df\)";/&\n  STANFORGE_RETURN_\2(\1, y, nu)/
s/"\(scaled_inv_chi_square\)_\([lc]*df\)";/&\n  STANFORGE_RETURN_\2(\1, y, nu, s)/
s/"\(pareto\)_\([lc]*df\)";/&\n  STANFORGE_RETURN_\2(\1, y, y_min, alpha)/
s/"\(pareto_type_2\)_\([lc]*df\)";/&\n  STANFORGE_RETURN_\2(\1, y, mu, lambda, alpha)/
s/"\(poisson\)_\([lc]*df\)";/&\n  STANFORGE_RETURN_\2(\1, n, lambda)/
s/"\(binomial\)_\([lc]*df\)";/&\n  STANFORGE_RETURN_\2(\1, n, N, theta)/
s/"\(beta_binomial\)_\([lc]*df\)";/&\n  STANFORGE_RETURN_\2(\1, n, N, alpha, beta)/
s/"\(neg_binomial\)_\([lc]*df\)";/&\n  STANFORGE_RETURN_\2(\1, n, alpha, beta)/
s/"\(neg_binomial_2\)_\([lc]*df\)";/&\n  STANFORGE_RETURN_\2(\1, n, mu, phi)/
s/"\(beta_neg_binomial\)_\([lc]*df\)";/&\n  STANFORGE_RETURN_\2(\1, n, r, alpha, beta)/
s/"\(yule_simon\)_\([lc]*df\)";/&\n  STANFORGE_RETURN_\2(\1, n, alpha)/

# Four of them have another name for beta.
/RETURN_lc*df(\(beta\|neg_binomial\),/s/beta)$/beta_param)/
