#pragma once
#ifdef STAN_OPENCL
#include <stanforge/argument.hpp>
#include <stanforge/exact.hpp>
#include <cstdlib>
#include <optional>

// Chooses, call by call, between the device and Stan's own function on the CPU. The device answers
// only where sizes agree, every argument is inside the support, and the result is finite.
// Everything else is Stan's, so the checks, the messages and the limits are the CPU build's.
namespace stanforge {

struct Call {
  const char* name;  // of a function in kernels/
  int terms;         // but for the bits of the arguments
  const Argument* arguments;
  int count;
};

// Result is double or var. Both are compiled with the toolchain.
template <typename Result>
std::optional<Result> sum_distribution(const Call& call);
template <typename Result>
std::optional<Result> sum_categorical_glm(const Argument* arguments);

// On the CPU. It is the prior of most group effects, and Stan's own passes over them five times.
std::optional<var> sum_std_normal(const Eigen::Ref<const Eigen::Matrix<var, -1, 1>>& y,
                                  bool propto);

// How many calls, or fused evaluations, the device has left to the CPU. `verify` watches this.
inline long declined_calls = 0;

// The card has failed, as when Windows resets it. shims/lost_card.h has told the user.
inline bool is_card_lost = false;

// Up to this many elements, the CPU is done before a copy has been to the device and back.
inline long host_limit() {
  static const char* given = std::getenv("STANFORGE_HOST_LIMIT");
  static const long limit = given && *given ? std::atol(given) : long(HOST_LIMIT);
  return limit;
}

template <typename T>
const T& on_host(const T& argument) {
  return argument;
}

template <typename T>
const T& on_host(const Resident<T>& argument) {
  return argument.host;
}

template <typename Host>
Host on_host(const OnDevice<Host>& argument) {
  if (argument.matrix.size()) return stan::math::from_matrix_cl<Host>(argument.matrix);
  if constexpr (stan::is_eigen_matrix_dynamic<Host>::value) {
    return Host(argument.matrix.rows(), argument.matrix.cols());
  }
  return {};
}

template <typename T>
using host_t = std::decay_t<decltype(on_host(std::declval<const T&>()))>;

// Data that is on the device already keeps its call there, whatever its size.
template <typename T>
bool wants_device(const T& argument, long limit) {
  if constexpr (!std::is_same_v<host_t<T>, T>) {
    return true;
  } else {
    return !stan::is_stan_scalar_v<T> && long(stan::math::size(argument)) > limit;
  }
}

// A prior's elements must all cross to the device and back, and chains that send one cannot share
// the device.
template <typename Outcome, typename... Rest>
bool any_wants_device(const Outcome& outcome, const Rest&... rest) {
  const long limit = host_limit() * (stan::is_autodiff_v<host_t<Outcome>> ? PRIOR_FACTOR : 1);
  return (wants_device(outcome, limit) || ... || wants_device(rest, limit));
}

// What a rule knows of a function.
struct Distribution {
  static constexpr int terms = 0;
  template <typename... Hosts>
  static constexpr bool stays = (stan::is_stan_scalar_v<Hosts> && ...);
};

struct UpperTail : Distribution {
  static constexpr int terms = Rows::UPPER;
};

// The three rules that follow are stanc's: the CPU does these in fewer steps than there are rows,
// or with no arithmetic to speak of.
struct Bernoulli : Distribution {
  template <typename N, typename Theta>
  static constexpr bool stays = stan::is_stan_scalar_v<Theta>;
};

struct StdNormal : Distribution {
  template <typename Y>
  static constexpr bool stays =
      stan::is_stan_scalar_v<Y> || (stan::is_autodiff_v<Y> && stan::is_col_vector<Y>::value);
};

struct CategoricalGlm {
  template <typename Y, typename X, typename... Rest>
  static constexpr bool stays = X::RowsAtCompileTime == 1;
};

template <typename Rule, bool propto, typename Stans, typename... Arguments>
stan::return_type_t<host_t<Arguments>...> route(const char* name, Stans stans,
                                                const Arguments&... arguments) {
  using Result = stan::return_type_t<host_t<Arguments>...>;
  constexpr bool is_first_order = std::is_same_v<Result, var> || std::is_same_v<Result, double>;
  constexpr bool only_checks = propto && std::is_same_v<Result, double>;
  if constexpr (is_first_order && !only_checks && !Rule::template stays<host_t<Arguments>...>) {
    if (any_wants_device(arguments...) && !is_card_lost) {
      const Argument all[] = {Argument(arguments)...};
      try {
        std::optional<Result> found;
        if constexpr (std::is_same_v<Rule, CategoricalGlm>) {
          found = sum_categorical_glm<Result>(all);
        } else {
          const int terms = Rule::terms | (propto ? 0 : Rows::CONSTANTS);
          found = sum_distribution<Result>({name, terms, all, sizeof...(arguments)});
        }
        if (found) return *found;
      } catch (const cl::Error& error) {
        is_card_lost = error.err() == CL_DEVICE_NOT_AVAILABLE;
        if (!is_card_lost) {
          stan::math::check_opencl_error(name, error);
          throw;
        }
      }
      declined_calls++;
    }
  }
  if constexpr (std::is_same_v<Rule, StdNormal> &&
                (stan::is_eigen_col_vector<Arguments>::value && ...) &&
                std::is_same_v<Result, var>) {
    if (const auto found = sum_std_normal(arguments..., propto)) return *found;
  }
  return stans(on_host(arguments)...);
}

}  // namespace stanforge
#endif
