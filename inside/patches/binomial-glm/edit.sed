# With no predictors there is still an intercept, and so a likelihood.
s/size_zero(n, N, alpha, beta, x)/x.rows() == 0 || (T_x_rows == 1 \&\& size_zero(n) \&\& size_zero(N))/
s/max_size(n, N, x.col(0), alpha)/std::max<int64_t>(max_size(n, N, alpha), x.rows())/

# Some expressions of data cannot be copied, and did not compile as the weights.
s/ref_type_if_t<is_autodiff_v<T_beta>, T_beta>/ref_type_t<T_beta>/
