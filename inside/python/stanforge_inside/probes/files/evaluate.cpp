// Takes the place of CmdStan's main, so that one process can evaluate a model on many inputs.
// Each line of stdin names a file with the data and a `point`. The reply is a line in
// the file named by argv[1]: an error or, once FILE.<argv[2]> holds the numbers, how many
// evaluations the device left to the CPU.
#include <algorithm>
#include <fstream>
#include <iostream>
#include <memory>
#include <stan/io/array_var_context.hpp>
#include <stan/model/model_header.hpp>
#if defined(STAN_OPENCL) && __has_include(<stanforge/fused/declined.hpp>)  // not with --stock
#include <stanforge/fused/declined.hpp>
using stanforge::declined_calls;
#else
long declined_calls = 0;
#endif

stan::model::model_base& new_model(stan::io::var_context&, unsigned int, std::ostream*);

using stan::math::var;
using stan::model::model_base;

template <typename T>
struct Variables {
  std::vector<std::string> names;
  std::vector<T> values;
  std::vector<std::vector<size_t>> shapes;

  void add(const std::string& name, const std::vector<double>& more,
           const std::vector<size_t>& shape) {
    names.push_back(name);
    values.insert(values.end(), more.begin(), more.end());
    shapes.push_back(shape);
  }
};

// Each variable is a line, NAME IS_INTEGER RANK SIZE..., and then its doubles, by columns.
stan::io::array_var_context read_input(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  Variables<double> reals;
  Variables<int> integers;
  std::string name;
  bool is_integer;
  for (size_t rank; file >> name >> is_integer >> rank;) {
    std::vector<size_t> shape(rank);
    size_t count = 1;
    for (size_t& size : shape) {
      file >> size;
      count *= size;
    }
    std::vector<double> values(count);
    file.ignore().read(reinterpret_cast<char*>(values.data()), count * sizeof(double));
    is_integer ? integers.add(name, values, shape) : reals.add(name, values, shape);
  }
  return {reals.names,    reals.values,    reals.shapes,
          integers.names, integers.values, integers.shapes};
}

// The density and its gradient. Like a sampler, it refuses what is not finite.
std::vector<double> differentiate(model_base& model, const std::vector<double>& point,
                                  bool propto) {
  stan::math::nested_rev_autodiff tape;
  std::vector<var> parameters(point.begin(), point.end());
  std::vector<int> none;
  var density = propto ? model.log_prob_propto(parameters, none, nullptr)
                       : model.log_prob(parameters, none, nullptr);
  density.grad();
  std::vector<double> numbers{density.val()};
  for (const var& parameter : parameters) numbers.push_back(parameter.adj());
  stan::math::check_finite("evaluate", "the density or its gradient", numbers);
  return numbers;
}

std::vector<double> draw_at(model_base& model, std::vector<double> point) {
  auto random = stan::services::util::create_rng(1, 0);
  std::vector<int> none;
  std::vector<double> draw;
  model.write_array(random, point, none, draw);
  return draw;
}

// A fused model's first answers have been compared with Stan's own, which would hide a fault.
void pass_the_self_check(model_base& model, std::vector<double> point, bool with_draw) {
  std::vector<int> none;
  try {
    differentiate(model, point, true);
    differentiate(model, point, false);
    model.log_prob(point, none, nullptr);
    if (with_draw) draw_at(model, point);
  } catch (const std::exception&) {
  }
}

// CmdStan evaluates a density in three ways, and each has kernels of its own: without its
// constants, with them, and with no gradient. The first, the sampler's, decides whether the
// input is refused. If only a later one refuses it, its numbers are NaN. If the input has
// `with_draw`, a row of Stan's output follows.
std::vector<double> evaluate(const std::string& path) {
  stan::io::array_var_context input = read_input(path);
  std::unique_ptr<model_base> model(&new_model(input, 0, nullptr));
  std::vector<double> point = input.vals_r("point");
  const bool with_draw = input.contains_i("with_draw");
  if (input.contains_r("first_point"))
    pass_the_self_check(*model, input.vals_r("first_point"), with_draw);

  std::vector<double> numbers = differentiate(*model, point, true);
  const size_t count = 2 * numbers.size() + 1;
  try {
    for (double number : differentiate(*model, point, false)) numbers.push_back(number);
    std::vector<int> none;
    numbers.push_back(model->log_prob(point, none, nullptr));
  } catch (const std::domain_error&) {
    numbers.resize(count, stan::math::NOT_A_NUMBER);
  }
  if (with_draw) {
    const std::vector<double> draw = draw_at(*model, point);
    numbers.insert(numbers.end(), draw.begin(), draw.end());
  }
  return numbers;
}

int main(int, char** argv) {
  std::ofstream replies(argv[1]);
  for (std::string path; std::getline(std::cin, path);) {
    std::string reply;
    declined_calls = 0;
    try {
      std::vector<double> numbers = evaluate(path);
      std::ofstream(path + "." + argv[2], std::ios::binary)
          .write(reinterpret_cast<char*>(numbers.data()), numbers.size() * sizeof(double));
      reply = std::to_string(declined_calls);
    } catch (const std::domain_error& refusal) {
      reply = std::string("refused ") + refusal.what();
    } catch (const std::invalid_argument& refusal) {
      reply = std::string("stopped at ") + refusal.what();
    } catch (const std::exception& fault) {
      reply = std::string("failed ") + fault.what();
    }
    std::replace(reply.begin(), reply.end(), '\n', ' ');
    replies << reply << std::endl;
  }
}
