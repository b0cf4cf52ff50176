0,/^namespace stan {/s//#include <stanforge\/patches\/edges.hpp>\n\n&/

# The Poissons and the Dirichlet.
s/= n_val \/ lambda_val - 1.0;/= stanforge::count_over(n_val, lambda_val) - 1.0;/
s/sum(n_val \* alpha_val)/sum(stanforge::count_times(n_val, alpha_val))/
s/sum(as_array_or_scalar(y_val_vec) \* theta.array()$/sum(stanforge::count_times(as_array_or_scalar(y_val_vec), theta)/
s/(theta_log \* alpha_m_1)/stanforge::count_times(alpha_m_1, theta_log)/
s/(alpha_m_1.col(t) \/ theta_dbl.col(t))/stanforge::count_over(alpha_m_1.col(t), theta_dbl.col(t))/

# A qualified name misses the overloads of forward mode, which a model's header declares later.
s/stan::math::sum(multiply_log(/sum(multiply_log(/

# lmultiply and multiply_log, and through them the multinomial.
s/adj_ \* \(avi_->val_\|ad_\) \/ bvi_->val_;/adj_ * stanforge::count_over(\1, bvi_->val_);/
s/\(x1\(.val_\)\?\) \* x2.d_ \/ x2.val_/x2.d_ * stanforge::count_over(\1, x2.val_)/
/^#ifndef STAN_MATH_REV_FUN_\(LMULT\|MULTIPLY_LOG\)/,${
  /^ *arena_b\.adj()/{
    :join
    /;/!{N;s/\n */ /;b join}
    s/(\(res.adj().array()\) \* \(arena_a.*array()\)).sum() \/ \(arena_b.val()\);/(\1 * stanforge::count_over(\2, \3)).sum();/
    s/\(res.adj().array()\) \* \(arena_a.val().array()\) \/ \(arena_b.val().array()\);/\1 * stanforge::count_over(\2, \3);/
    s/\(arena_a.val()\|value_of(a)\) \* \(res.adj().array()\) \/ \(arena_b.val().array()\);/\2 * stanforge::count_over(\1, \3);/
  }
}

# pow: a base of 0 has a slope if the exponent is 1, and a power of infinity that is 0 has none.
/^          if (value_of(base) == 0.0) {/{
  s/== 0.0/& || vi.val() == 0.0/
  a\            if constexpr (is_autodiff_v<Scal1>) {\
              if (value_of(exponent) == 1.0) base.adj() += vi.adj();\
            }
}
s/\(are_vals_zero = to_ref(\)/\1ret.val().array() != 0.0 \&\& /
/^ *\/ value_of(arena_base),$/{n;s/0);/(value_of(arena_exponent) == 1.0).select(ret.adj().array(), 0));/}
/^ *\/ value_of(arena_base).array(),$/{n;s/0);/ret.adj().array() * double(value_of(exponent) == 1.0));/}

# At their cusps, these take a slope of 0, as Stan's sqrt and pow do.
s/^    \([ab].adj() += vi.adj() \* [ab].val() \/ vi.val();\)/    if (vi.val() != 0) \1/
s/^    \(a.adj() += vi.adj() \/ (3.0 \* vi.val() \* vi.val());\)/    if (vi.val() != 0) \1/
s/\(a.adj().array() += \)\(vi.adj().array() \/ (3.0 .*\);/\1(vi.val_op().array() == 0.0).select(0.0, \2);/

# A component with no weight has no say, however much likelier it is than the other.
/^  return ops_partials.build(log_mix_function_value);/i\
  if (theta == 0 || theta == 1) {\
    if constexpr (is_autodiff_v<T_lambda1>) partials<1>(ops_partials)[0] = value_of(theta);\
    if constexpr (is_autodiff_v<T_lambda2>) partials<2>(ops_partials)[0] = 1 - value_of(theta);\
  }

# A component of a mixture may be impossible, as it may where there are only two.
s/check_finite(function, "lambda", \(lambda_ref\|lambda\[n\]\));/check_less(function, "lambda", \1, INFTY);/

# Eigen's vectorised exp(-inf) was 5e-309, and so gave such a component a weight.
/^Packet pexp_double(/,/^}/s/return \(pmax(pldexp(x,fx), _x)\);/return pandnot(\1, pcmp_eq(_x, pset1<Packet>(-NumTraits<double>::infinity())));/
