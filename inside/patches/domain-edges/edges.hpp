#pragma once
#include <stan/math/prim/meta.hpp>
#include <cmath>

// Stan's terms of the form count * log(share), where a count of 0 hides a share of 0. These take
// numbers or arrays, of any order of autodiff.
namespace stanforge {

template <typename Function, typename A, typename B>
auto in_pairs(Function function, const A& a, const B& b) {
  if constexpr (stan::is_eigen<A>::value && stan::is_eigen<B>::value) {
    return a.binaryExpr(b, function);
  } else if constexpr (stan::is_eigen<A>::value) {
    return a.unaryExpr([=](const auto& each) { return function(each, b); });
  } else if constexpr (stan::is_eigen<B>::value) {
    return b.unaryExpr([=](const auto& each) { return function(a, each); });
  } else {
    return function(a, b);
  }
}

template <typename Count, typename Log>
auto count_times(const Count& counts, const Log& logs) {
  using Result = stan::return_type_t<Count, Log>;
  return in_pairs(
      [](const auto& count, const auto& log) -> Result {
        return log == -INFINITY && count == 0 ? Result(0) : Result(count * log);
      },
      counts, logs);
}

template <typename Count, typename Share>
auto count_over(const Count& counts, const Share& shares) {
  using Result = stan::return_type_t<Count, Share>;
  return in_pairs(
      [](const auto& count, const auto& share) -> Result {
        return share == 0 && count == 0 ? Result(0) : Result(count / share);
      },
      counts, shares);
}

}  // namespace stanforge
