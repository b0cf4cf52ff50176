#pragma once
#include <stan/math/prim/fun/exp.hpp>
#include <stan/math/prim/fun/to_ref.hpp>
#include <stanforge/exact.hpp>
#include <optional>
#include <tuple>

// The cdfs of kernels/tails.cl, for the CPU. Where one gives no answer, Stan's own function goes
// on.
namespace stanforge {

template <std::size_t a, typename Argument, typename Node>
bool add_derivative(Node& node, std::size_t i, const Rows::Row& row) {
  if constexpr (stan::is_autodiff_v<Argument>) {
    stan::math::partials<a>(node)[i] += row.by[a];
    return std::isfinite(row.by[a]);
  }
  return true;
}

template <auto tail, std::size_t... a, typename... Arguments>
std::optional<stan::return_type_t<Arguments...>> sum_tails(int terms, std::index_sequence<a...>,
                                                           const Arguments&... arguments) {
  const std::size_t rows = stan::math::max_size(arguments...);
  const bool sizes_agree =
      ((stan::is_stan_scalar_v<Arguments> || std::size_t(stan::math::size(arguments)) == rows) &&
       ...);
  if (!rows || !sizes_agree) return {};
  const std::tuple<stan::scalar_seq_view<Arguments>...> views(arguments...);
  auto node = stan::math::make_partials_propagator(arguments...);
  double sum = 0;
  for (std::size_t i = 0; i < rows; i++) {
    const Rows::Row row = tail(terms, std::get<a>(views).val(i)...);
    if (std::isnan(row.density) || !(add_derivative<a, Arguments>(node, i, row) && ...)) return {};
    sum += row.density;
  }
  return node.build(sum);
}

template <auto tail, typename... Arguments>
std::optional<stan::return_type_t<Arguments...>> log_tail(int terms,
                                                          const Arguments&... arguments) {
  if constexpr (std::is_same_v<stan::partials_return_t<Arguments...>, double>) {
    return sum_tails<tail>(terms, std::index_sequence_for<Arguments...>{},
                           stan::math::to_ref(arguments)...);
  } else {
    return {};
  }
}

}  // namespace stanforge

// These stand first in Stan's functions.
#define STANFORGE_RETURN_TAIL(family, terms, finish, ...)                                          \
  if (const auto found = stanforge::log_tail<&stanforge::Rows::family##_tail>(terms, __VA_ARGS__)) \
    return finish(*found);

#define STANFORGE_RETURN_lcdf(family, ...) STANFORGE_RETURN_TAIL(family, 0, , __VA_ARGS__)
#define STANFORGE_RETURN_cdf(family, ...) STANFORGE_RETURN_TAIL(family, 0, exp, __VA_ARGS__)
#define STANFORGE_RETURN_lccdf(family, ...) \
  STANFORGE_RETURN_TAIL(family, stanforge::Rows::UPPER, , __VA_ARGS__)
