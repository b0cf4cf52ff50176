#pragma once
#include <cmdstan/command_helper.hpp>
#include <iostream>

namespace stanforge::run {

// Before threads evaluate the model at once. False if they may not.
#ifdef STAN_OPENCL
bool prepare_for_threads();
#else
[[gnu::weak]] bool prepare_for_threads() { return true; }
#endif

}  // namespace stanforge::run

namespace stanforge {

// Stan Math shares its kernels, their arguments and each buffer's events between threads with no
// lock, so two threads must never evaluate a model that may call them. Only a user's C++ does.
inline int safe_threads(cmdstan::argument_parser& parser, int wanted) {
  if (wanted == 1) return wanted;
  if (parser.arg("method")->arg("generate_quantities")) {
    run::prepare_for_threads();  // for the draws' own kernels
    return wanted;
  }
  const bool evaluates_in_parallel =
      parser.arg("method")->arg("pathfinder") || cmdstan::get_num_chains(parser, 1) > 1;
  if (!evaluates_in_parallel || run::prepare_for_threads()) return wanted;
  std::cout << "With OpenCL and a C++ header, the chains of one process run in turn. To run them\n"
               "at once, give each a process: force_one_process_per_chain=True in cmdstanpy.\n";
  return 1;
}

}  // namespace stanforge
