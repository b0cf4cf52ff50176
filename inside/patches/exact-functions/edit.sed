# A quotient's derivative squared the divisor, which overflows or underflows long before it does.
s/vi.adj() \* dividend\(.val()\)\? \/ (divisor.val() \* divisor.val());/vi.adj() * (vi.val() \/ divisor.val());/

# These two subtracted from 1.
s/return 1\. - std::exp(-std::exp(x));/return -std::expm1(-std::exp(x));/
s/return 1 - (-v.array().exp()).exp();/return -(-v.array().exp()).expm1();/
s/} else if (x < -5.0) {/} else if (x < 0) {/

# Forward mode took the exponential of each term of log_sum_exp as it stood.
s/exp_vals = vals.array().exp();/exp_vals = (vals.array() - log_sum_exp(vals)).exp();/

# The incomplete gamma and beta functions are cdfs.
/^#ifndef STAN_MATH_REV_FUN_\(GAMMA_[PQ]\|INC_BETA\)_HPP/,${
  /^namespace stan {/i\
#include <stan/math/rev/fun/exp.hpp>\
#include <stan/math/rev/functor/partials_propagator.hpp>\
#include <stanforge/densities/exact_tails.hpp>\

  /^inline var gamma_p(/a\  STANFORGE_RETURN_cdf(gamma, b, a, 1.0)
  /^inline var gamma_q(/a\  STANFORGE_RETURN_TAIL(gamma, stanforge::Rows::UPPER, exp, b, a, 1.0)
  /^inline var inc_beta(/a\  STANFORGE_RETURN_cdf(beta, c, a, b)
}

# Differences of digammas.
/^#ifndef STAN_MATH_\(REV_FUN_LBETA\|PRIM_FUN_BINOMIAL_COEFFICIENT_LOG\|PRIM_PROB_DIRICHLET_MULTI\)/,${
  /^namespace stan {/i#include <stanforge/densities/exact.hpp>\n
  /const double digamma_ab = /d
  s/(digamma(avi_->val_) - digamma_ab)/-stanforge::Rows::digamma_gap(avi_->val_, bvi_->val_)/
  s/(digamma(bvi_->val_) - digamma_ab)/-stanforge::Rows::digamma_gap(bvi_->val_, avi_->val_)/
  s/(digamma(avi_->val_) - digamma(avi_->val_ + bd_))/-stanforge::Rows::digamma_gap(avi_->val_, bd_)/
  s/(digamma(bvi_->val_) - digamma(ad_ + bvi_->val_))/-stanforge::Rows::digamma_gap(bvi_->val_, ad_)/
  s/(digamma(n_plus_1) - digamma_n_plus_1_mk)/stanforge::RowsOf<T_partials_return>::digamma_gap(n_plus_1_mk, k_dbl)/
  /^        = (ns_array > 0)$/,/digamma(a_sum + n_sum);/c\
        = alpha_val.binaryExpr(ns_array, [](const auto& shape, double count) {\
            return stanforge::RowsOf<decltype(a_sum)>::digamma_gap(shape, count);\
          }) - stanforge::RowsOf<decltype(a_sum)>::digamma_gap(a_sum, n_sum);
}
