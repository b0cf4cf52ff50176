#pragma once
#include <stan/math/prim/fun/Eigen.hpp>
#include <type_traits>

// A value on which nothing depends has an adjoint of 0. It must pass nothing on, even where its
// derivatives are infinite.
namespace stanforge {

template <typename Result>
constexpr bool is_one_number =
    std::is_arithmetic_v<std::decay_t<decltype(std::declval<Result&>().adj())>>;

template <typename Result>
bool is_unused(Result& result) {
  if constexpr (is_one_number<Result>) {
    return result.adj() == 0;
  } else {
    return false;
  }
}

struct IfUsed {
  double operator()(double amount, double adjoint) const { return adjoint == 0 ? 0 : amount; }
};

// What each element of a result passes on. Use it within the statement that made `amount`.
template <typename Result, typename Amount>
auto passed_on(Result& result, const Amount& amount) {
  if constexpr (is_one_number<Result>) {
    return IfUsed()(amount, result.adj());
  } else {
    return amount.binaryExpr(result.adj().array(), IfUsed());
  }
}

}  // namespace stanforge
