// From a call of a GLM to its kernels, and from their sums to autodiff.
#include <stanforge/glm.hpp>
#include <stanforge/routing.hpp>

namespace stanforge {
namespace {

Glm by_roles(const Call& call, const Argument& none) {
  const Argument* a = call.arguments;
  const std::string_view name = call.name;
  const bool propto = call.propto;
  if (name == "binomial_logit_glm_lpmf") {
    const int rows =
        call.shares_row ? std::max({a[0].size(), a[1].size(), a[3].size()}) : a[2].rows;
    return {BINOMIAL, propto, a[0], a[1], a[2], a[3], a[4], none, rows};
  }
  const int rows = a[1].rows;
  if (name == "ordered_logistic_glm_lpmf") {
    return {ORDERED, propto, a[0], none, a[1], a[3], a[2], none, rows};
  }
  const Family family = name == "bernoulli_logit_glm_lpmf"      ? BERNOULLI
                        : name == "poisson_log_glm_lpmf"        ? POISSON
                        : name == "neg_binomial_2_log_glm_lpmf" ? NEGATIVE_BINOMIAL
                        : name == "normal_id_glm_lpdf"          ? NORMAL
                                                                : CATEGORICAL;
  return {family, propto, a[0], none, a[1], a[2], a[3], call.count > 4 ? a[4] : none, rows};
}

// The kernels judge the rows. This judges the rest.
bool is_regular(const Glm& glm) {
  const auto fits = [&](const Argument& each) { return each.is_scalar || each.size() == glm.rows; };
  if (glm.rows == 0 || !fits(glm.y) || !fits(glm.trials) || !fits(glm.scale)) return false;
  if (glm.family == CATEGORICAL) {
    return glm.width() > 1 && glm.beta.columns == glm.width() && glm.beta.rows == glm.x.columns;
  }
  if (glm.beta.size() != glm.x.columns) return false;
  if (glm.family != ORDERED) return fits(glm.alpha);
  return are_cut_points(glm.alpha.values());
}

void connect(const var& result, const Glm& glm, const GlmSums& sums) {
  const bool by_row = !glm.has_classes() && !glm.alpha.is_scalar;
  glm.alpha.connect(result, (by_row ? sums.slopes : sums.by_intercepts).data());
  glm.beta.connect(result, sums.by_beta.data());
  glm.scale.connect(result, glm.scale.is_scalar ? &sums.by_scale : sums.by_scales.data());
  glm.y.connect(result, (glm.y.is_scalar ? sums.by_intercepts : sums.slopes).data(), -1);
  if (glm.x.is_parameter()) {
    const Eigen::MatrixXd beta = glm.beta.values().reshaped(glm.x.columns, glm.width());
    Eigen::MatrixXd by_x = sums.slopes * beta.transpose();
    if (glm.x.rows != glm.rows) by_x = by_x.colwise().sum().eval();
    glm.x.connect(result, by_x.data());
  }
}

}  // namespace

template <typename Result>
std::optional<Result> sum_glm(const Call& call) {
  const Argument none(0.0);
  const Glm glm = by_roles(call, none);
  if (!is_regular(glm)) return {};
  const GlmSums sums = sum_rows(glm);
  const double all = sums.density + sums.by_scale + sums.by_intercepts.sum() + sums.by_beta.sum();
  // Early warm-up often overflows the mean. Stan would give the same infinities, and far later.
  const bool overflowed = glm.family == POISSON && sums.density == -INFINITY;
  if (!std::isfinite(all) && !overflowed) return {};
  const Result result = sums.density;
  if constexpr (std::is_same_v<Result, var>) connect(result, glm, sums);
  return result;
}

template std::optional<double> sum_glm(const Call&);
template std::optional<var> sum_glm(const Call&);

}  // namespace stanforge
