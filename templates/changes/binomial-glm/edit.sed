# On the device. stanc sends this GLM a row_vector, which stands for every row.
/^  const size_t N_instances$/i\
  if (const int rows = max_size(n, N, alpha); x.rows() == 1 && rows != 1) {\
    const matrix_cl<double> ones = constant(1.0, rows, 1);\
    return binomial_logit_glm_lpmf<propto>(n, N, multiply(ones, x), alpha, beta);\
  }
s/N_instances == 0 || N_attributes == 0/x.rows() == 0/

# On the CPU. With no predictors there is still an intercept, and so a likelihood.
s/size_zero(n, N, alpha, beta, x)/x.rows() == 0 || (T_x_rows == 1 \&\& size_zero(n) \&\& size_zero(N))/
s/max_size(n, N, x.col(0), alpha)/std::max<int64_t>(max_size(n, N, alpha), x.rows())/
