#pragma once
#include <stan/math/rev/core.hpp>
#include <stan/math/rev/fun/value_of.hpp>

namespace stanforge {

// csr_matrix_times_vector, for weights that are parameters, with indices that count from 0.
// Stan's goes through Eigen's sparse matrices, which need each row's columns to be in order.
template <typename Result, typename Weights, typename Indices, typename Vector>
Result sparse_product(const Weights& given_weights, const Indices& columns, const Indices& starts,
                      const Vector& given_vector) {
  stan::arena_t<Weights> weights = given_weights;
  stan::arena_t<Vector> vector = given_vector;
  auto w = stan::math::to_arena(stan::math::value_of(weights));
  auto b = stan::math::to_arena(stan::math::value_of(vector));
  Eigen::VectorXd sums = Eigen::VectorXd::Zero(starts.size() - 1);
  for (Eigen::Index row = 0; row < sums.size(); row++) {
    for (int at = starts[row]; at < starts[row + 1]; at++) sums(row) += w(at) * b(columns[at]);
  }
  stan::arena_t<Result> result = sums;
  stan::math::reverse_pass_callback([=]() mutable {
    for (Eigen::Index row = 0; row < result.size(); row++) {
      const double adjoint = result.adj()(row);
      for (int at = starts[row]; at < starts[row + 1]; at++) {
        weights.adj()(at) += adjoint * b(columns[at]);
        if constexpr (stan::is_autodiff_v<Vector>) vector.adj()(columns[at]) += adjoint * w(at);
      }
    }
  });
  return Result(result);
}

}  // namespace stanforge
