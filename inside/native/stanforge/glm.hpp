#pragma once
#include <stanforge/device.hpp>

namespace stanforge {

// A GLM's arguments by their roles. One that its family lacks is the scalar 0.
struct Glm {
  Family family;
  bool propto;
  const Argument &y, &trials, &x;
  const Argument& alpha;  // for ORDERED, the cut points
  const Argument &beta, &scale;
  int rows;

  // Whether alpha belongs to the classes, and not to the rows.
  bool has_classes() const { return family == ORDERED || family == CATEGORICAL; }
  int width() const { return family == CATEGORICAL ? alpha.size() : 1; }
};

// What the device adds up over the rows. A derivative is there if a parameter needs it.
struct GlmSums {
  double density = 0, by_scale = 0;
  Eigen::MatrixXd by_intercepts, by_beta;
  Eigen::MatrixXd slopes, by_scales;  // for each row
};

// The sizes must agree, and `rows` be positive.
GlmSums sum_rows(const Glm& glm);

}  // namespace stanforge
