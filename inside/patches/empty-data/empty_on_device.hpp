#pragma once
#include <stan/math/prim/meta.hpp>

namespace stanforge {

template <typename T>
constexpr bool on_device = stan::is_nonscalar_prim_or_rev_kernel_expression<T>::value;

template <typename T>
bool has_elements_on_device(const T& argument) {
  if constexpr (on_device<T>) return argument.rows() > 0 && argument.cols() > 0;
  return false;
}

// The OpenCL distributions take max_size() for the number of observations, and it counts a
// scalar as one even beside an empty vector. An empty vector beside a full one is left to be
// refused further on.
template <typename... Ts>
bool empty_on_device(const Ts&... arguments) {
  return (on_device<Ts> || ...) && !(has_elements_on_device(arguments) || ...);
}

}  // namespace stanforge
