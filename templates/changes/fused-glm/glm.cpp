// The GLMs' checks and autodiff. Each accepts and refuses what Stan's CPU function does.
#include <stanforge/glm_device.hpp>

namespace stanforge::glm {
namespace {

namespace math = stan::math;

constexpr const char* NAMES[] = {
    "bernoulli_logit_glm_lpmf",    "binomial_logit_glm_lpmf", "poisson_log_glm_lpmf",
    "neg_binomial_2_log_glm_lpmf", "normal_id_glm_lpdf",      "ordered_logistic_glm_lpmf",
    "categorical_logit_glm_lpmf"};
constexpr const char* OUTCOME = "Vector of dependent variables";

template <typename T>
T* in_arena(std::size_t count) {
  return math::ChainableStack::instance_->memalloc_.alloc_array<T>(count);
}

// stanc gives the binomial GLM a row_vector as a matrix of one row, which stands for every row.
int count_rows(const Call& call) {
  if (call.family == BINOMIAL && call.x.rows() == 1) {
    for (const Integers& each : {call.counts, call.trials}) {
      if (each.resident) {
        return each.resident->size();
      }
    }
    return call.alpha.size();
  }
  return call.x.rows();
}

void check_sizes(const char* name, const Call& call, int rows) {
  const auto check = [&](const char* what, Eigen::Index size) {
    math::check_size_match(name, "Size of ", what, size, "rows of ", "x", rows);
  };
  if (call.counts.resident) check(OUTCOME, call.counts.resident->size());
  if (call.trials.resident) check("Population size parameter", call.trials.resident->size());
  if (!call.y.is_scalar) check(OUTCOME, call.y.size());
  if (!call.scale.is_scalar) check("Vector of scale parameters", call.scale.size());
  if (has_row_intercepts(call) && !call.alpha.is_scalar) {
    check("Vector of intercepts", call.alpha.size());
  }
  Eigen::Index weights = call.beta.size();
  if (call.family == CATEGORICAL) {
    const auto* resident = call.beta.resident;
    weights = resident ? resident->rows() : call.beta.host.rows();
    math::check_size_match(name, "Size of ", "Intercept vector", call.alpha.size(), "columns of ",
                           "beta", resident ? resident->cols() : call.beta.host.cols());
  }
  math::check_size_match(name, "Size of ", "Weight vector", weights, "columns of ", "x",
                         call.x.cols());
}

std::vector<double> listed(const Reals& argument) {
  const Eigen::MatrixXd values = argument.values();
  return {values.data(), values.data() + values.size()};
}

std::vector<int> listed(const Integers& argument, int rows) {
  return argument.resident ? math::from_matrix_cl<std::vector<int>>(*argument.resident)
                           : std::vector<int>(rows, argument.value);
}

void check_cuts(const char* name, const Reals& cuts) {
  const std::vector<double> values = listed(cuts);
  math::check_ordered(name, "Cut-points", values);
  math::check_finite(name, "Cut-points", values);
}

// This reads the outcomes back, so it waits until the kernel has found something wrong.
void check_rows(const char* name, const Call& call, int rows) {
  const std::vector<int> counts = listed(call.counts, rows);
  switch (call.family) {
    case BERNOULLI:
      return math::check_bounded(name, OUTCOME, counts, 0, 1);
    case BINOMIAL:
      return math::check_bounded(name, "Successes variable", counts, 0, listed(call.trials, rows));
    case NEGATIVE_BINOMIAL:
    case POISSON:
      return math::check_nonnegative(name, OUTCOME, counts);
    case NORMAL:
      math::check_positive_finite(name, "Scale vector", listed(call.scale));
      return math::check_finite(name, OUTCOME, listed(call.y));
    case ORDERED:
    case CATEGORICAL:
      return math::check_bounded(name, OUTCOME, counts, 1,
                                 int(call.alpha.size()) + (call.family == ORDERED));
  }
}

// Some families let an infinite predictor pass when its limit is finite.
void check_predictors(const char* name, const Call& call, const Sums& sums) {
  const bool strict = call.family == NEGATIVE_BINOMIAL || call.family == ORDERED;
  const double witness = call.family == POISSON ? sums.by_intercepts(0) : sums.density;
  if (sums.predictors_are_finite || (!strict && std::isfinite(witness))) {
    return;
  }
  math::check_finite(name, "Weight vector", listed(call.beta));
  math::check_finite(name, "Intercept", listed(call.alpha));
  throw std::domain_error(std::string(name) + ": Matrix of independent variables, or its product"
                          + " with the weights, is not finite, but must be finite!");
}

// The normal's terms that are the same in every row.
double shared_terms(const Call& call) {
  if (call.family != NORMAL) {
    return 0;
  }
  const bool with_scale = call.scale.is_scalar && (!call.propto || call.scale.is_parameter());
  return (call.propto ? 0 : math::NEG_LOG_SQRT_TWO_PI)
         - (with_scale ? std::log(call.scale.host(0)) : 0);
}

// Adds `factor * derivatives` to the argument's adjoints, in the reverse pass.
void connect(var result, const Reals& argument, const double* derivatives, double factor = 1) {
  if (!argument.is_parameter()) {
    return;
  }
  const std::size_t size = argument.size();
  double* kept = in_arena<double>(size);
  std::copy_n(derivatives, size, kept);
  math::reverse_pass_callback([=, cells = argument.cells, adjoints = argument.adjoints] {
    const double weight = factor * result.adj();
    for (std::size_t i = 0; i < size; i++) {
      (cells ? cells[i]->adj_ : adjoints[i]) += weight * kept[i];
    }
  });
}

}  // namespace

Reals::Reals(double value) : is_scalar(true) { take(&value, 1, 1); }
Reals::Reals(const var& value) : is_scalar(true) { take(&value, 1, 1); }

void Reals::take(const double* values, Eigen::Index rows, Eigen::Index columns) {
  host = Eigen::Map<const Eigen::MatrixXd>(values, rows, columns);
}

void Reals::take(const var* values, Eigen::Index rows, Eigen::Index columns) {
  host.resize(rows, columns);
  cells = in_arena<math::vari*>(host.size());
  for (Eigen::Index i = 0; i < host.size(); i++) {
    cells[i] = values[i].vi_;
    host(i) = values[i].val();
  }
}

Eigen::MatrixXd Reals::values() const {
  return resident ? math::from_matrix_cl<Eigen::MatrixXd>(*resident) : host;
}

template <typename Result>
Result log_density(const Call& call) {
  const char* name = NAMES[call.family];
  const int rows = count_rows(call);
  check_sizes(name, call, rows);
  if (call.family == ORDERED) {
    check_cuts(name, call.alpha);
  } else if ((call.family == NORMAL || call.family == NEGATIVE_BINOMIAL) && call.scale.is_scalar) {
    math::check_positive_finite(
        name, call.family == NORMAL ? "Scale vector" : "Precision parameter", call.scale.host(0));
  }
  if (rows == 0 || (call.family == CATEGORICAL && call.alpha.size() == 1)) {
    return 0;
  }
  if (!has_row_intercepts(call) && call.alpha.size() == 0) {
    check_rows(name, call, rows);
    return 0;
  }
  if (call.propto && std::is_same_v<Result, double>) {
    return 0;
  }

  const Sums sums = sum_device_value(call, rows);
  if (!std::isfinite(sums.density)) {
    check_rows(name, call, rows);
  }
  check_predictors(name, call, sums);

  const Result result = sums.density + rows * shared_terms(call);
  if constexpr (std::is_same_v<Result, var>) {
    const bool by_row = has_row_intercepts(call) && !call.alpha.is_scalar;
    connect(result, call.alpha, (by_row ? sums.slopes : sums.by_intercepts).data());
    connect(result, call.beta, sums.by_beta.data());
    connect(result, call.scale, call.scale.is_scalar ? &sums.by_scale : sums.by_scales.data());
    connect(result, call.y, (call.y.is_scalar ? sums.by_intercepts : sums.slopes).data(), -1);
  }
  return result;
}

template double log_density(const Call&);
template var log_density(const Call&);

}  // namespace stanforge::glm
