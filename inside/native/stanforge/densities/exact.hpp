#pragma once
#include <stan/math/prim/fun/lgamma.hpp>
#include <stan/math/prim/fun/max_size.hpp>
#include <stan/math/prim/fun/scalar_seq_view.hpp>
#include <stan/math/prim/fun/size_zero.hpp>
#include <stan/math/prim/functor/partials_propagator.hpp>
#include <array>
#include <cmath>

namespace stanforge {

// The device's densities, compiled for the CPU. All take `terms` and every argument, needed or not.
// Real is double, or an fvar where autodiff needs the derivatives of their derivatives.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wkeyword-macro"
template <typename Real>
struct RowsOf {
  static Real lgamma(Real x) {
    using stan::math::lgamma;  // C's is not thread-safe
    return lgamma(x);
  }

  // At 0, Stan's has no slope. The formulas that use this are smooth there, and treat 0 as
  // negative.
  static Real fabs(Real x) {
    if constexpr (std::is_same_v<Real, double>) {
      return std::fabs(x);
    } else {
      return x > 0 ? x : -x;
    }
  }

#define double Real
#include <stanforge/densities/special.cl>
#include <stanforge/densities/row.cl>
#include <stanforge/densities/discrete.cl>
#include <stanforge/densities/location_scale.cl>
#include <stanforge/densities/bounded.cl>
#include <stanforge/densities/incomplete.cl>
#include <stanforge/densities/tails.cl>
#include <stanforge/densities/closed_tails.cl>
#include <stanforge/densities/integrated_tails.cl>
#include <stanforge/densities/mixed_counts.cl>
#undef double
};
#pragma GCC diagnostic pop

using Rows = RowsOf<double>;

template <bool propto, typename... Arguments>
constexpr int terms_of() {
  int terms = propto ? 0 : Rows::CONSTANTS, bit = 0;
  ((terms |= stan::is_autodiff_v<Arguments> << bit++), ...);
  return terms;
}

// A density and its derivatives, found only if a row is one on which Stan's formula loses digits.
// The arguments have passed Stan's checks. Partial is double, but for higher-order autodiff.
template <typename Partial, auto density, auto is_delicate>
class Exact {
  static constexpr bool FIRST_ORDER = std::is_same_v<Partial, double>;

 public:
  template <typename... Arguments>
  explicit Exact(int terms, const Arguments&... arguments) {
    if constexpr (FIRST_ORDER) {
      if (stan::math::size_zero(arguments...)) return;
      found_ = sum(terms, stan::math::max_size(arguments...),
                   stan::scalar_seq_view<Arguments>(arguments)...);
    }
  }

  explicit operator bool() const { return found_; }

  void replace_density(Partial& stans) const {
    if (found_) stans = density_;
  }

  template <typename Derivatives>
  void replace_derivatives(int argument, Derivatives& stans) const {
    if constexpr (FIRST_ORDER) {
      if (found_ && by_[argument].size()) stans = by_[argument];
    }
  }

  template <typename... Arguments>
  stan::return_type_t<Arguments...> result(const Arguments&... arguments) const {
    return build(std::index_sequence_for<Arguments...>{}, arguments...);
  }

 private:
  template <typename... Views>
  bool sum(int terms, Eigen::Index rows, const Views&... views) {
    Eigen::Index first = 0;
    while (first < rows && !is_delicate(terms, views.val(first)...)) first++;
    if (first == rows) return false;

    for (std::size_t a = 0; a < by_.size(); a++) by_[a].resize(terms >> a & 1 ? rows : 0);
    for (Eigen::Index i = 0; i < rows; i++) {
      if (!(std::isfinite(views.val(i)) && ...)) return false;
      const Rows::Row row = density(terms, views.val(i)...);
      density_ += row.density;
      for (std::size_t a = 0; a < by_.size(); a++) {
        if (by_[a].size()) by_[a][i] = row.by[a];
      }
    }
    return std::isfinite(density_);
  }

  template <std::size_t... a, typename... Arguments>
  auto build(std::index_sequence<a...>, const Arguments&... arguments) const {
    auto node = stan::math::make_partials_propagator(arguments...);
    (connect<a, Arguments>(node), ...);
    return node.build(density_);
  }

  template <std::size_t a, typename Argument, typename Node>
  void connect(Node& node) const {
    if constexpr (stan::is_autodiff_v<Argument>) {
      replace_derivatives(a, stan::math::partials<a>(node));
    }
  }

  bool found_ = false;
  double density_ = 0;
  std::array<Eigen::ArrayXd, 4> by_;
};

template <bool propto, typename... Arguments>
constexpr int terms_for(const Arguments&...) {
  return terms_of<propto, Arguments...>();
}

}  // namespace stanforge

// These two stand inside Stan's functions, and use their names `propto` and `T_partials_return`.
#define STANFORGE_EXACT(name) \
  stanforge::Exact<T_partials_return, &stanforge::Rows::name, &stanforge::Rows::name##_is_delicate>

#define STANFORGE_RETURN_IF_EXACT(name, ...)                                                     \
  if (const STANFORGE_EXACT(name) exact(stanforge::terms_for<propto>(__VA_ARGS__), __VA_ARGS__); \
      exact) {                                                                                   \
    return exact.result(__VA_ARGS__);                                                            \
  }
