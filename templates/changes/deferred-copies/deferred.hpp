#pragma once
#include <stan/math.hpp>

namespace stanforge {

// An argument that stanc would have copied to the device, still on the host. It lives only as long
// as the expression that it is in.
template <typename T>
struct Deferred {
  T&& value;

  // For the model's constructor, which copies the data once.
  operator stan::math::matrix_cl<stan::scalar_type_t<T>>() const {
    return stan::math::to_matrix_cl(std::forward<T>(value));
  }
};

template <typename T>
constexpr bool is_deferred = false;
template <typename T>
constexpr bool is_deferred<Deferred<T>> = true;

template <typename... Arguments>
using require_any_deferred = std::enable_if_t<(is_deferred<Arguments> || ...)>;

template <typename T>
decltype(auto) host_value(const T& argument) {
  if constexpr (is_deferred<T>) {
    return std::forward<decltype(argument.value)>(argument.value);
  } else {
    return argument;
  }
}

template <typename T>
decltype(auto) device_value(const T& argument) {
  if constexpr (is_deferred<T>) {
    return stan::math::to_matrix_cl(host_value(argument));
  } else {
    return argument;
  }
}

template <typename T>
constexpr bool is_parameter
    = stan::is_var<stan::scalar_type_t<decltype(host_value(std::declval<T>()))>>::value;

// The type of a log density.
template <typename... Arguments>
using Density = std::conditional_t<(is_parameter<Arguments> || ...), stan::math::var, double>;

}  // namespace stanforge

namespace stan {

// Stan's overloads for the CPU refuse what has this trait, and those for the device want another.
template <typename T>
struct is_nonscalar_prim_or_rev_kernel_expression<stanforge::Deferred<T>> : std::true_type {};

namespace math {

template <typename T>
stanforge::Deferred<T> deferred_to_matrix_cl(T&& value) {
  return {std::forward<T>(value)};
}

}  // namespace math
}  // namespace stan
