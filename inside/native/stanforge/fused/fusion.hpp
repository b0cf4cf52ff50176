#pragma once
#include <stan/io/deserializer.hpp>
#include <stanforge/dense/turn.hpp>
#include <stanforge/device/argument.hpp>
#include <stanforge/device/run.hpp>
#include <stanforge/fused/host_kernels.hpp>
#include <stanforge/fused/lists.hpp>
#include <stanforge/fused/writing.hpp>
#include <memory>
#include <optional>
#include <numeric>

// What the row compiler's C++ calls. docs/compiler.md has the contract.
namespace stanforge {

// Stan's own OpenCL is read only for a user's C++, and is not safe for threads.
#ifdef STAN_MATH_OPENCL_MATRIX_CL_HPP
inline const bool allows_threads = run::forbid_threads();
#endif

template <typename T>
decltype(auto) by_elements(const T& x) {
  if constexpr (stan::is_var_matrix<T>::value) {
    return stan::math::from_var_value(x);
  } else {
    return x;
  }
}

// Outermost first. An empty array has no more.
template <typename T>
void list_sizes(const T& x, std::vector<int>& sizes) {
  if constexpr (stan::is_std_vector<T>::value) {
    sizes.push_back(x.size());
    if (!x.empty()) list_sizes(x[0], sizes);
  } else if constexpr (stan::is_vector<T>::value) {
    sizes.push_back(x.size());
  } else if constexpr (!stan::is_stan_scalar_v<T>) {
    sizes.insert(sizes.end(), {int(x.rows()), int(x.cols())});
  }
}

template <typename T>
int extent(const T& x, std::size_t dimension) {
  std::vector<int> sizes;
  list_sizes(x, sizes);
  return dimension < sizes.size() ? sizes[dimension] : 0;
}

// The first index changes fastest, so that neighbouring rows are neighbours in memory.
template <typename T, typename Scalar>
void scatter(const T& x, Scalar* out, std::size_t stride) {
  if constexpr (stan::is_std_vector<T>::value) {
    for (std::size_t i = 0; i < x.size(); i++) scatter(x[i], out + i * stride, stride * x.size());
  } else if constexpr (stan::is_stan_scalar_v<T>) {
    *out = x;
  } else {
    const auto& elements = by_elements(x);
    for (Eigen::Index i = 0; i < x.size(); i++) out[i * stride] = elements.data()[i];
  }
}

template <typename T>
auto as_column(const std::vector<T>& x) {
  return Eigen::Map<const Eigen::Matrix<T, -1, 1>>(x.data(), x.size());
}

// What the counts of work take for a variable of integers.
inline double mean_of(double x) { return x; }
template <typename T>
double mean_of(const std::vector<T>& x) {
  double sum = 0;
  for (const T& each : x) sum += mean_of(each);
  return x.empty() ? 0 : sum / x.size();
}

inline double mean_step(const List& x) {
  return x.size() < 2 ? 0 : (double(x.back()) - x.front()) / (x.size() - 1);
}

inline double greatest_of(const List& x) {
  return x.empty() ? 0 : *std::max_element(x.begin(), x.end());
}

// One model object's fused statements: those of its log density, or those of its draws. An
// evaluation is first tried with them. If anything is amiss, it is run again as Stan wrote it, so
// the errors and the limits are Stan's.
//
// Threads may evaluate at once. Each call goes to the calling thread's own State.
class Fusion {
 public:
  // The first two are the arguments of a Plan. A model may also have its sweeps as C++.
  Fusion(const char* plan, std::initializer_list<const char*> sources,
         HostKernels (*host_kernels)(int sweep) = nullptr);

  // `body` is the model's log density, given a stream to print to.
  template <bool propto, typename Parameters, typename Body>
  auto evaluate(Parameters& parameters, std::ostream* out, Body body) {
    using T = stan::scalar_type_t<Parameters>;
    // With no gradient, a `~` only checks its arguments.
    if constexpr (std::is_same_v<T, var> || (std::is_same_v<T, double> && !propto)) {
      const auto call = [](void* own, std::ostream* to) { return (*static_cast<Body*>(own))(to); };
      return run(Evaluation<T>{propto, parameters.data(), long(parameters.size()), call, &body},
                 out);
    } else {
      return body(out);
    }
  }

  void write(const Writing& writing, std::ostream* out);

  // What a Placement needs, and what it decides.
  bool lacks_sizes() const;
  void set_sizes(std::initializer_list<double> sizes);
  void reach(int path) noexcept;
  // True only once. The statement then tells its sizes and rows, or why a region cannot run.
  bool is_new(int statement) noexcept;
  void set_size(int number, double size);
  void set_rows(int sweep, std::initializer_list<int> extents);
  void set_parameter(int region, int input, long first, const char* constraint,
                     std::initializer_list<int> sizes);
  void leave(int region, const char* reason = nullptr) noexcept;
  void review_attempt() const;
  bool is_on(int region) const noexcept;

  // What the data decide is computed once, and sent once.
  template <typename T, typename Make>
  [[gnu::noinline]] const T& once(int number, Make make) {
    if (!computed(number)) computed(number) = std::make_shared<T>(make(nullptr));
    return *static_cast<const T*>(computed(number).get());
  }
  bool lacks(int input) const noexcept;
  template <typename T>
  [[gnu::noinline]] void fix(int input, const T& x) {
    give(input, stan::math::to_ref(x), true);
  }
  template <typename T>
  [[gnu::noinline]] void take(int input, const T& x) {
    if (!is_taken(input)) give(input, stan::math::to_ref(x), false);
  }

  // Kernels take a container of parameters from the point, and Stan's reader passes over it.
  template <typename T>
  void read(int input, stan::io::deserializer<T>& in, bool jacobian,
            stan::math::accumulator<T>& target) {
    std::optional<var> log_jacobian;
    in.template read<Eigen::Matrix<T, -1, 1>>(read(input, log_jacobian));
    if (!jacobian || !log_jacobian) return;
    if constexpr (std::is_same_v<T, var>) {
      target.add(*log_jacobian);
    } else {
      target.add(T(log_jacobian->val()));
    }
  }
  void stage(int weights, int array, std::initializer_list<int> sizes);

  void require(bool holds) const;
  void launch(int sweep);
  dense::Turn take_turn(int region);

  template <typename T>
  T sum(int sweep) {
    if constexpr (std::is_same_v<T, var>) {
      return sum_with_gradient(sweep);
    } else {
      return T(sum_alone(sweep));
    }
  }

  template <typename T>
  [[gnu::noinline]] void fetch(int sweep, T& x, std::initializer_list<int> sizes) {
    gather(x, sizes.begin(), terms(sweep), 1);
  }

  template <typename T>
  struct Evaluation {
    bool propto;
    T* parameters;  // the body reads these
    long count;
    T (*call)(void*, std::ostream*);
    void* body;
    T operator()(std::ostream* out) const { return call(body, out); }
  };

 private:
  template <typename T>
  [[gnu::noinline]] void give(int input, const T& x, bool is_fixed) {
    using Scalar = stan::scalar_type_t<T>;
    if constexpr (std::is_arithmetic_v<Scalar> || std::is_same_v<Scalar, var>) {
      std::vector<int>& sizes = sizes_to_store();
      list_sizes(x, sizes);
      if constexpr (stan::is_std_vector<T>::value &&
                    !stan::is_stan_scalar_v<stan::value_type_t<T>>) {
        std::vector<Scalar> flat(
            std::reduce(sizes.begin(), sizes.end(), 1L, std::multiplies<long>()));
        scatter(x, flat.data(), 1);
        store(input, std::make_unique<Argument>(flat), is_fixed);
      } else {
        store(input, std::make_unique<Argument>(x), is_fixed);
      }
    }
  }

  std::shared_ptr<void>& computed(int number);
  bool is_taken(int input) const;
  long read(int input, std::optional<var>& log_jacobian);
  std::vector<int>& sizes_to_store();
  void store(int input, std::unique_ptr<Argument> argument, bool is_fixed);
  const double* terms(int sweep);
  double sum_alone(int sweep);
  var sum_with_gradient(int sweep);
  double run(const Evaluation<double>& evaluation, std::ostream* out);
  var run(const Evaluation<var>& evaluation, std::ostream* out);

  class Common;
  class State;
  class Threads;
  State& state() const;
  std::shared_ptr<Threads> threads_;
};

}  // namespace stanforge
