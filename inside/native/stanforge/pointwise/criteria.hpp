#pragma once
#include <Eigen/Core>
#include <cfloat>
#include <cmath>

// criteria.cl for the CPU.
namespace stanforge::criteria {

using std::isfinite, std::isnan, std::isnormal;
using Draws = double*;

inline void exp_each(Draws to, Draws from, double factor, double shift, int count) {
  Eigen::ArrayXd::Map(to, count) = (factor * Eigen::ArrayXd::Map(from, count) + shift).exp();
}

#define DRAW(x, s) x[s]
#include <stanforge/pointwise/criteria.cl>
#undef DRAW

}  // namespace stanforge::criteria
