/^#include <stan\/math\/prim\/functor\/partials_propagator.hpp>/a #include <stanforge/densities/exact.hpp>

# The distributions. Each reads its arguments twice now, so an expression is evaluated first.
s/\(_ref = ref_type\)_if_not_constant_t</\1_t</

# After its checks and its return for data alone, each asks whether our formula is needed.
/"beta_binomial_lpmf"/,${/!include_summand/,/^  }/{/^  }/a\  STANFORGE_RETURN_IF_EXACT(beta_binomial_lpmf, n, N_ref, alpha_ref, beta_ref)
}}
/"beta_neg_binomial_lpmf"/,${/!include_summand/,/^  }/{/^  }/a\  STANFORGE_RETURN_IF_EXACT(beta_neg_binomial_lpmf, n_ref, r_ref, alpha_ref, beta_ref)
}}
/"beta_lpdf"/,${/!include_summand/,/^  }/{/^  }/a\  STANFORGE_RETURN_IF_EXACT(beta_lpdf, y_ref, alpha_ref, beta_ref)
}}
/"beta_proportion_lpdf"/,${/!include_summand/,/^  }/{/^  }/a\  STANFORGE_RETURN_IF_EXACT(beta_proportion_lpdf, y_ref, mu_ref, kappa_ref)
}}
/"binomial_logit_lpmf"/,${/!include_summand/,/^  }/{/^  }/a\  STANFORGE_RETURN_IF_EXACT(binomial_logit_lpmf, n_ref, N_ref, alpha_ref)
}}
/"binomial_lpmf"/,${/!include_summand/,/^  }/{/^  }/a\  STANFORGE_RETURN_IF_EXACT(binomial_lpmf, n_ref, N_ref, theta_ref)
}}
/"chi_square_lpdf"/,${/!include_summand/,/^  }/{/^  }/a\  STANFORGE_RETURN_IF_EXACT(chi_square_lpdf, y_ref, nu_ref)
}}
/"exp_mod_normal_lpdf"/,${/!include_summand/,/^  }/{/^  }/a\  STANFORGE_RETURN_IF_EXACT(exp_mod_normal_lpdf, y_ref, mu_ref, sigma_ref, lambda_ref)
}}
/"gamma_lpdf"/,${/!include_summand/,/^  }/{/^  }/a\  STANFORGE_RETURN_IF_EXACT(gamma_lpdf, y_ref, alpha_ref, beta_ref)
}}
/"inv_chi_square_lpdf"/,${/!include_summand/,/^  }/{/^  }/a\  STANFORGE_RETURN_IF_EXACT(inv_chi_square_lpdf, y_ref, nu_ref)
}}
/"inv_gamma_lpdf"/,${/!include_summand/,/^  }/{/^  }/a\  STANFORGE_RETURN_IF_EXACT(inv_gamma_lpdf, y_ref, alpha_ref, beta_ref)
}}
/"loglogistic_lpdf"/,${/!include_summand/,/^  }/{/^  }/a\  STANFORGE_RETURN_IF_EXACT(loglogistic_lpdf, y_ref, alpha_ref, beta_ref)
}}
/"neg_binomial_2_log_lpmf"/,${/!include_summand/,/^  }/{/^  }/a\  STANFORGE_RETURN_IF_EXACT(neg_binomial_2_log_lpmf, n_ref, eta_ref, phi_ref)
}}
/"neg_binomial_2_lpmf"/,${/!include_summand/,/^  }/{/^  }/a\  STANFORGE_RETURN_IF_EXACT(neg_binomial_2_lpmf, n_ref, mu_ref, phi_ref)
}}
/"neg_binomial_lpmf"/,${/!include_summand/,/^  }/{/^  }/a\  STANFORGE_RETURN_IF_EXACT(neg_binomial_lpmf, n_ref, alpha_ref, beta_ref)
}}
/"poisson_log_lpmf"/,${/!include_summand/,/^  }/{/^  }/a\  STANFORGE_RETURN_IF_EXACT(poisson_log_lpmf, n_ref, alpha_ref)
}}
/"poisson_lpmf"/,${/!include_summand/,/^  }/{/^  }/a\  STANFORGE_RETURN_IF_EXACT(poisson_lpmf, n_ref, lambda_ref)
}}
/"scaled_inv_chi_square_lpdf"/,${/!include_summand/,/^  }/{/^  }/a\  STANFORGE_RETURN_IF_EXACT(scaled_inv_chi_square_lpdf, y_ref, nu_ref, s_ref)
}}
/"skew_normal_lpdf"/,${/!include_summand/,/^  }/{/^  }/a\  STANFORGE_RETURN_IF_EXACT(skew_normal_lpdf, y_ref, mu_ref, sigma_ref, alpha_ref)
}}
/"student_t_lpdf"/,${/!include_summand/,/^  }/{/^  }/a\  STANFORGE_RETURN_IF_EXACT(student_t_lpdf, y_ref, nu_ref, mu_ref, sigma_ref)
}}
/"von_mises_lpdf"/,${/!include_summand/,/^  }/{/^  }/a\  STANFORGE_RETURN_IF_EXACT(von_mises_lpdf, y_ref, mu_ref, kappa_ref)
}}
/"weibull_lpdf"/,${/!include_summand/,/^  }/{/^  }/a\  STANFORGE_RETURN_IF_EXACT(weibull_lpdf, y_ref, alpha_ref, sigma_ref)
}}

# The GLMs of counts replace the terms of each row, and go on to their own products.
/"poisson_log_glm_lpmf"/,${/^  auto ops_partials/i\
  constexpr int terms = stanforge::terms_of<propto, T_y, return_type_t<T_x, T_alpha, T_beta>>();\
  STANFORGE_EXACT(poisson_log_lpmf)(terms, y_val_vec, theta).replace_density(logp);
}
/"binomial_logit_glm_lpmf"/,${/^  auto ops_partials/i\
  const STANFORGE_EXACT(binomial_logit_lpmf) exact(\
      stanforge::terms_of<propto, T_n, T_N, return_type_t<T_x, T_alpha, T_beta>>(),\
      n_ref, N_ref, theta);\
  exact.replace_density(logp);
/= n_val - N_val \* exp(log_inv_logit_theta);/a\    exact.replace_derivatives(2, theta_derivative);
}
/"neg_binomial_2_log_glm_lpmf"/,${/^  auto ops_partials/i\
  const STANFORGE_EXACT(neg_binomial_2_log_glm) exact(\
      stanforge::terms_of<propto, T_y, return_type_t<T_x, T_alpha, T_beta>, T_precision>(),\
      y_val_vec, theta, phi_val_vec);\
  exact.replace_density(logp);
/= y_arr - theta_exp \* y_plus_phi/a\      exact.replace_derivatives(1, theta_derivative);
/^  return ops_partials.build(logp);/i\
  if constexpr (is_autodiff_v<T_precision>) {\
    exact.replace_derivatives(2, partials<3>(ops_partials));\
  }
}

# The logistic's derivative by mu was a ratio of exponentials that overflow beyond 709 scales.
/const auto& exp_mu_div_sigma = /,/\* inv_sigma;$/c\
    edge<1>(ops_partials).partials_ = tanh(0.5 * y_minus_mu_div_sigma) * inv_sigma;
