# The logistic and its GLM took exponentials of the infinite cut points beyond the outer classes,
# which are NaN under higher-order autodiff. They also lost the distance between cut points that are
# close, and then subtracted its reciprocal from itself.
s/log1m_exp(cut1 - cut2)/log1m_exp(cuts_y2 - cuts_y1)/
/ exp_m_cut1 = exp(-cut1);/,/ 1 \/ (1 + exp(cut1)));/c\
    const auto logistic = [](const T_partials_return& x) { return inv_logit(x); };\
    const Array<T_partials_return, Dynamic, 1> below = (-cut2).unaryExpr(logistic);\
    const Array<T_partials_return, Dynamic, 1> above = cut1.unaryExpr(logistic);\
    const auto by_width = (cuts_y2 - cuts_y1).unaryExpr([](const auto& gap) {\
      return -exp(gap) / expm1(gap);\
    }).eval();\
    const auto d1 = below + by_width;\
    const auto d2 = above + by_width;
s/ = d1 - d2;/ = below - above;/

# The probit's cdfs are both 1 for a class that is far above the location. Its mirror image is not.
/^#ifndef STAN_MATH_PRIM_PROB_ORDERED_PROBIT/,$!b
/^    } else {$/{
  N
  s/^    } else {\(\n      logp_n += log_diff_exp(\)/    } else if (c_vec[i].coeff(y_vec[i] - 2) > lambda_vec[i]) {\1\
          std_normal_lcdf(lambda_vec[i] - c_vec[i].coeff(y_vec[i] - 2)),\
          std_normal_lcdf(lambda_vec[i] - c_vec[i].coeff(y_vec[i] - 1)));\
&/
}
