#pragma once
#include <stan/services/util/create_rng.hpp>
#include <stanforge/fused/forms.hpp>
#include <functional>

namespace stanforge {

// One call of a model's write_array.
struct Writing {
  stan::rng_t& rng;
  Numbers point;
  mutable Numbers draw;
  // Stan's function, at any point and with any stream to print to. It uses `rng` and `draw`.
  std::function<void(Numbers, std::ostream*)> write;

  void rewind(const stan::rng_t& start) const {
    rng = start;
    draw.setConstant(NAN);
  }
};

// A variable as Stan declares it.
template <typename T, typename... Sizes>
T unset(int size, Sizes... more);

template <typename T>
T unset() {
  if constexpr (std::is_arithmetic_v<T>) {
    return std::is_integral_v<T> ? T(INT_MIN) : std::numeric_limits<T>::quiet_NaN();
  } else {
    return T();
  }
}

template <typename T, typename... Sizes>
T unset(int size, Sizes... more) {
  if (std::min({size, int(more)...}) < 0) throw std::length_error("a size is negative");
  if constexpr (stan::is_std_vector<T>::value) {
    return T(size, unset<typename T::value_type>(more...));
  } else {
    return T::Constant(size, more..., NAN);
  }
}

// Gives a container these sizes, and elements whose first index changes fastest.
template <typename T>
void gather(T& x, const int* sizes, const double* from, long stride) {
  if constexpr (std::is_arithmetic_v<T>) {
    x = *from;
  } else if constexpr (stan::is_std_vector<T>::value) {
    x.resize(std::max(0, *sizes));
    for (long i = 0; i < *sizes; i++) gather(x[i], sizes + 1, from + i * stride, stride * *sizes);
  } else {
    if constexpr (stan::is_vector<T>::value) {
      x.resize(std::max(0, *sizes));
    } else {
      x.resize(std::max(0, sizes[0]), std::max(0, sizes[1]));
    }
    for (Eigen::Index i = 0; i < x.size(); i++) x.data()[i] = from[i * stride];
  }
}

}  // namespace stanforge
