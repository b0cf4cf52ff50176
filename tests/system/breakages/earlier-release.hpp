// An earlier library had a Bernoulli GLM, in the kernel glm_rows. Two classes stand in for it.
namespace stanforge {

template <bool propto, typename Y, typename X, typename Alpha, typename Beta>
auto bernoulli_logit_glm_lpmf(const Y& y, const X& x, const Alpha& alpha, const Beta& beta) {
  using T = stan::return_type_t<Alpha, Beta>;
  std::vector<int> classes = y.host;
  for (int& each : classes) each++;
  Eigen::Matrix<T, -1, 1> intercepts(2);
  intercepts << 0, alpha;
  Eigen::Matrix<T, -1, -1> weights = Eigen::MatrixXd::Zero(beta.size(), 2);
  weights.col(1) = beta;
  return stanforge::categorical_logit_glm_lpmf<propto>(classes, x, intercepts, weights);
}

}  // namespace stanforge
