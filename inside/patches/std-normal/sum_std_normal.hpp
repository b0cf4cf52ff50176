#pragma once
#include <stan/math/prim/fun/constants.hpp>
#include <stan/math/prim/meta.hpp>
#include <optional>

// In Stan's namespace, so that its functions of reverse mode are found though they come later.
namespace stan::math {

// This is the prior of most group effects, and so most of what a fused model leaves to the CPU.
// Stan's own code passes over them five times, and still answers where this gives nothing.
template <bool propto, typename T>
std::optional<return_type_t<T>> stanforge_sum_std_normal([[maybe_unused]] const T& y) {
#ifdef STAN_OPENCL
  if constexpr (is_eigen_col_vector<T>::value && is_var<scalar_type_t<T>>::value) {
    const double squares = y.val().squaredNorm();
    if (!y.size() || !std::isfinite(squares)) return {};
    const double constant = propto ? 0 : NEG_LOG_SQRT_TWO_PI * y.size();
    return make_callback_var(-squares / 2 + constant, [kept = to_arena(y)](const auto& result) {
      const double weight = result.adj();
      for (const auto& each : kept) each.adj() -= weight * each.val();
    });
  }
#endif
  return {};
}

}  // namespace stan::math
