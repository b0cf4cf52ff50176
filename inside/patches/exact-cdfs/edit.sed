/^#include <stan\/math\/prim\/meta.hpp>/a #include <stanforge/exact_tails.hpp>

# Each function asks ours first, before its checks: ours gives no answer to a bad argument.
/^  static constexpr const char\* function = /!b
s/"\(std_normal\)_\([lc]*df\)";/&\n  STANFORGE_RETURN_\2(\1, y)/
s/"\(normal\|lognormal\|logistic\|cauchy\)_\([lc]*df\)";/&\n  STANFORGE_RETURN_\2(\1, y, mu, sigma)/
s/"\(student_t\)_\([lc]*df\)";/&\n  STANFORGE_RETURN_\2(\1, y, nu, mu, sigma)/
s/"\(gumbel\)_\([lc]*df\)";/&\n  STANFORGE_RETURN_\2(\1, y, mu, beta)/
s/"\(exponential\)_\([lc]*df\)";/&\n  STANFORGE_RETURN_\2(\1, y, beta)/
s/"\(weibull\|frechet\)_\([lc]*df\)";/&\n  STANFORGE_RETURN_\2(\1, y, alpha, sigma)/
s/"\(gamma\|beta\)_\([lc]*df\)";/&\n  STANFORGE_RETURN_\2(\1, y, alpha, beta)/
s/"\(poisson\)_\([lc]*df\)";/&\n  STANFORGE_RETURN_\2(\1, n, lambda)/
s/"\(binomial\)_\([lc]*df\)";/&\n  STANFORGE_RETURN_\2(\1, n, N, theta)/
s/"\(neg_binomial\)_\([lc]*df\)";/&\n  STANFORGE_RETURN_\2(\1, n, alpha, beta)/
s/"\(neg_binomial_2\)_\([lc]*df\)";/&\n  STANFORGE_RETURN_\2(\1, n, mu, phi)/

# Four of them have another name for beta.
/RETURN_lc*df(\(beta\|neg_binomial\),/s/beta)$/beta_param)/
