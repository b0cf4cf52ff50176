// Takes the place of CmdStan's main. Reads lines of an expression's number and its arguments. For
// each it prints the value and then the derivatives, or the reason for a refusal.
#include <stan/math.hpp>  // first, as in a model: a qualified call sees only what came before it
#include <stan/math/mix.hpp>
#include <iostream>
#include <sstream>

using namespace stan::math;
using Numbers = std::vector<double>;

// Long enough for one of Eigen's packets and a remainder.
constexpr int LENGTH = 3;

template <typename T>
auto repeated(const T& each) {
  if constexpr (std::is_same_v<T, int>) {
    return std::vector<int>(LENGTH, each);
  } else {
    return Eigen::Matrix<T, -1, 1>::Constant(LENGTH, each).eval();
  }
}

// As stanc's --O1 holds a vector of parameters.
template <typename T>
auto packed(const T& each) {
  if constexpr (std::is_same_v<T, var>) {
    return to_var_value(repeated(each));
  } else {
    return repeated(each);
  }
}

template <typename... T>
auto vector_of(const T&... each) {
  Eigen::Matrix<stan::return_type_t<T...>, -1, 1> vector(sizeof...(each));
  int at = 0;
  ((vector[at++] = each), ...);
  return vector;
}

// A GLM's predictors, with one row and one column.
inline Eigen::MatrixXd matrix_of(double each) { return Eigen::MatrixXd::Constant(1, 1, each); }

template <typename... T>
std::vector<int> array_of(T... each) {
  return {each...};
}

template <typename Function>
Numbers gradient_of(Function function, const Numbers& given) {
  const std::vector<var> x(given.begin(), given.end());
  var value = function(x, given);
  value.grad();
  Numbers found = {value.val()};
  for (const var& each : x) found.push_back(each.adj());
  return found;
}

// The second half of the numbers is a direction. Along it, these are the value, two derivatives as
// laplace_marginal finds its Hessian, and the third as it finds its gradient.
template <typename Function>
Numbers along_a_line(Function function, const Numbers& given) {
  const std::size_t count = given.size() / 2;
  const std::vector<var> x(given.begin(), given.begin() + count);
  const auto slope_of = [&](var value) {
    set_zero_all_adjoints();
    value.grad();
    double slope = 0;
    for (std::size_t i = 0; i < count; i++) {
      if (given[count + i] != 0) slope += given[count + i] * x[i].adj();
    }
    return slope;
  };
  std::vector<fvar<var>> once;
  std::vector<fvar<fvar<var>>> twice;
  for (std::size_t i = 0; i < count; i++) {
    once.emplace_back(x[i], given[count + i]);
    twice.emplace_back(once.back(), given[count + i]);
  }
  const fvar<var> second = function(once, given);
  Numbers found = {second.val_.val(), second.d_.val(), slope_of(second.d_)};
  found.push_back(slope_of(function(twice, given).d_.d_));
  return found;
}

#define EXPRESSION(method, ...)                                                        \
  [](const Numbers& given) {                                                           \
    return method([](const auto& x, const Numbers& d) { return __VA_ARGS__; }, given); \
  },

Numbers (*const EXPRESSIONS[])(const Numbers&) = {
#include "expressions.inc"
};

int main() {
  std::cout.precision(17);
  for (std::string line, word; std::getline(std::cin, line); std::cout << std::endl) {
    std::istringstream words(line);
    int which;
    words >> which;
    Numbers given;
    while (words >> word) given.push_back(std::strtod(word.c_str(), nullptr));
    try {
      for (const double each : EXPRESSIONS[which](given)) std::cout << each << ' ';
    } catch (const std::exception& error) {
      std::cout << "refused: " << error.what();
    }
    recover_memory();
  }
}
