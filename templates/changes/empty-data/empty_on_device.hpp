#pragma once
#include <stan/math/prim/meta.hpp>

namespace stanforge {

template <typename T>
bool empty_on_device(const T& argument) {
  if constexpr (stan::is_nonscalar_prim_or_rev_kernel_expression<T>::value) {
    return argument.rows() == 0 || argument.cols() == 0;
  }
  return false;
}

// The OpenCL distributions take max_size() for the number of observations, and it counts a
// scalar as one even beside an empty vector.
template <typename... Ts>
bool any_empty_on_device(const Ts&... arguments) {
  return (empty_on_device(arguments) || ...);
}

}  // namespace stanforge
