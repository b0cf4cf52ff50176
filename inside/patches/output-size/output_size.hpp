#pragma once
#include <cmdstan/command_helper.hpp>
#include <cstdlib>
#include <iomanip>
#include <iostream>
#include <map>
#include <numeric>

namespace stanforge::run {

// Only the row compiler tells a variable's type.
#ifdef STAN_OPENCL
bool is_integer(const std::string& variable);
#else
[[gnu::weak]] bool is_integer(const std::string&) { return false; }
#endif

}  // namespace stanforge::run

namespace stanforge {

// cmdstanr and cmdstanpy say in STANFORGE_PROCESSES how many processes a fit has.
inline void tell_size(const stan::model::model_base& model, bool only_generated, double draws,
                      int digits) {
  constexpr double GB = 1e9, LEAST_NAMED = 0.05;
  constexpr int DEFAULT_DIGITS = 8, BESIDE_DIGITS = 3, BYTES_OF_AN_INTEGER = 3;
  const char* processes = std::getenv("STANFORGE_PROCESSES");
  draws *= std::max(1, processes ? std::atoi(processes) : 1);
  std::vector<std::string> names, skipped;
  std::vector<std::vector<std::size_t>> sizes;
  model.get_param_names(names, !only_generated, true);
  model.get_dims(sizes, !only_generated, true);
  if (only_generated) model.get_param_names(skipped, false, false);
  std::multimap<double, std::string, std::greater<>> by_size;
  double total = 0;
  for (std::size_t at = skipped.size(); at < std::min(names.size(), sizes.size()); at++) {
    const int bytes = run::is_integer(names[at])
                          ? BYTES_OF_AN_INTEGER
                          : (digits < 0 ? DEFAULT_DIGITS : digits) + BESIDE_DIGITS;
    const double own = std::accumulate(sizes[at].begin(), sizes[at].end(), draws * bytes / GB,
                                       std::multiplies<>());
    by_size.emplace(own, names[at]);
    total += own;
  }
  if (total <= 1) return;
  std::ostringstream line;
  line << std::fixed << std::setprecision(1) << "stanforge: this run will write up to about "
       << total << " GB of draws";
  const char* before = ", with ";
  for (const auto& [own, name] : by_size) {
    if (own >= LEAST_NAMED * total || own == by_size.begin()->first)
      line << std::exchange(before, ", ") << own << " for " << name;
  }
  std::cerr << line.str() + ". A variable that is declared inside braces is not written, and " +
                   "psis_loo() needs no log_lik.\n";
}

inline void tell_size_of_sample(cmdstan::argument_parser& parser,
                                const stan::model::model_base& model, int chains, int digits) {
  using namespace cmdstan;
  argument* sample = parser.arg("method")->arg("sample");
  if (!sample) return;
  const auto count = [&](const char* name) { return get_arg_val<int_argument>(*sample, name); };
  const bool has_warmup = get_arg_val<bool_argument>(*sample, "save_warmup");
  const double iterations = double(count("num_samples")) + has_warmup * count("num_warmup");
  tell_size(model, false, chains * iterations / count("thin"), digits);
}

}  // namespace stanforge
