// Takes the place of CmdStan's main, so that one process can evaluate a model on many inputs.
// Each line of stdin names a JSON file with the data and a `point`. The reply is a line in
// the file named by argv[1]: empty once FILE.<argv[2]> holds the numbers, or else the error.
#include <algorithm>
#include <fstream>
#include <iostream>
#include <memory>
#include <stan/io/json/json_data.hpp>
#include <stan/model/model_header.hpp>

stan::model::model_base& new_model(stan::io::var_context&, unsigned int, std::ostream*);

// The three ways in which CmdStan evaluates a density: to sample, to optimise, and in
// generated quantities. Each has kernels of its own.
std::vector<double> evaluate(const std::string& path) {
  std::ifstream file(path);
  stan::json::json_data input(file);
  std::unique_ptr<stan::model::model_base> model(&new_model(input, 0, nullptr));
  std::vector<double> point = input.vals_r("point");
  std::vector<int> none;

  std::vector<double> numbers{model->log_prob(point, none, nullptr)};
  for (bool drop_constants : {true, false}) {
    stan::math::nested_rev_autodiff tape;
    std::vector<stan::math::var> parameters(point.begin(), point.end());
    stan::math::var density = drop_constants ? model->log_prob_propto(parameters, none, nullptr)
                                             : model->log_prob(parameters, none, nullptr);
    density.grad();
    numbers.push_back(density.val());
    for (const auto& parameter : parameters) numbers.push_back(parameter.adj());
  }
  return numbers;
}

int main(int, char** argv) {
  std::ofstream replies(argv[1]);
  for (std::string path; std::getline(std::cin, path);) {
    std::string error;
    try {
      std::vector<double> numbers = evaluate(path);
      std::ofstream(path + "." + argv[2], std::ios::binary)
          .write(reinterpret_cast<char*>(numbers.data()), numbers.size() * sizeof(double));
    } catch (const std::domain_error& refusal) {
      error = std::string("refused ") + refusal.what();
    } catch (const std::invalid_argument& refusal) {
      error = std::string("refused ") + refusal.what();
    } catch (const std::exception& fault) {
      error = std::string("failed ") + fault.what();
    }
    std::replace(error.begin(), error.end(), '\n', ' ');
    replies << error << std::endl;
  }
}
