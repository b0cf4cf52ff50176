#pragma once
#include <stan/math/prim/fun/exp.hpp>
#include <stan/math/prim/fun/to_ref.hpp>
#include <stanforge/densities/exact.hpp>
#include <optional>
#include <tuple>

// The cdfs of tails.cl and the files beside it, for the CPU. Where one gives no answer, Stan's
// own function goes on.
namespace stan::math {
template <typename T>
struct fvar;
}

namespace stanforge {

// A Row leaves the derivatives that it lacks to their default, which for a var is no number at all.
template <typename Partial>
using RealFor = std::conditional_t<stan::is_var_v<Partial>, stan::math::fvar<Partial>, Partial>;

template <typename Partial>
Partial as_partial(const RealFor<Partial>& real) {
  if constexpr (stan::is_var_v<Partial>) {
    return real.val_;
  } else {
    return real;
  }
}

template <std::size_t a, typename Argument, typename Node, typename Partial>
bool add_derivative(Node& node, std::size_t i, const Partial& derivative) {
  if constexpr (stan::is_autodiff_v<Argument>) {
    stan::math::partials<a>(node)[i] += derivative;
    return derivative > -INFINITY && derivative < INFINITY;
  }
  return true;
}

template <typename Tail, std::size_t... a, typename... Arguments>
std::optional<stan::return_type_t<Arguments...>> sum_tails(Tail tail, int terms,
                                                           std::index_sequence<a...>,
                                                           const Arguments&... arguments) {
  using Partial = stan::partials_return_t<Arguments...>;
  if (!std::is_same_v<Partial, double>) terms |= Rows::NESTED;
  const std::size_t rows = stan::math::max_size(arguments...);
  const bool sizes_agree =
      ((stan::is_stan_scalar_v<Arguments> || std::size_t(stan::math::size(arguments)) == rows) &&
       ...);
  if (!rows || !sizes_agree) return {};
  const std::tuple<stan::scalar_seq_view<Arguments>...> views(arguments...);
  auto node = stan::math::make_partials_propagator(arguments...);
  Partial sum = 0;
  for (std::size_t i = 0; i < rows; i++) {
    const auto row = tail(RowsOf<RealFor<Partial>>(), terms, std::get<a>(views).val(i)...);
    const bool is_usable =
        row.density == row.density &&
        (add_derivative<a, Arguments>(node, i, as_partial<Partial>(row.by[a])) && ...);
    if (!is_usable) return {};
    sum += as_partial<Partial>(row.density);
  }
  return node.build(sum);
}

template <typename Tail, typename... Arguments>
auto log_tail(Tail tail, int terms, const Arguments&... arguments) {
  return sum_tails(tail, terms, std::index_sequence_for<Arguments...>{},
                   stan::math::to_ref(arguments)...);
}

}  // namespace stanforge

// These stand first in Stan's functions.
#define STANFORGE_RETURN_TAIL(family, terms, finish, ...)                                  \
  if (const auto found = stanforge::log_tail(                                              \
          [](auto rows, const auto&... row) { return rows.family##_tail(row...); }, terms, \
          __VA_ARGS__))                                                                    \
    return finish(*found);

#define STANFORGE_RETURN_lcdf(family, ...) STANFORGE_RETURN_TAIL(family, 0, , __VA_ARGS__)
#define STANFORGE_RETURN_cdf(family, ...) STANFORGE_RETURN_TAIL(family, 0, exp, __VA_ARGS__)
#define STANFORGE_RETURN_lccdf(family, ...) \
  STANFORGE_RETURN_TAIL(family, stanforge::Rows::UPPER, , __VA_ARGS__)
