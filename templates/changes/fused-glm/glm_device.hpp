#pragma once
#include <stanforge/glm.hpp>

namespace stanforge::glm {

// What the device adds up over the rows.
struct Sums {
  double density, by_scale;
  bool predictors_are_finite;
  Eigen::MatrixXd by_intercepts, by_beta;
  // One for each row, and only if a parameter needs them.
  Eigen::MatrixXd slopes, by_scales;
};

// The call's sizes must agree, and `rows` be positive.
Sums sum_device_value(const Call& call, int rows);

// Whether alpha belongs to the rows, and not to the classes.
inline bool has_row_intercepts(const Call& call) {
  return call.family != ORDERED && call.family != CATEGORICAL;
}

}  // namespace stanforge::glm
