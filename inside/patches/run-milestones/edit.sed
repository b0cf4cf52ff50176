/^#define \(CMDSTAN_COMMAND\|STAN_SERVICES_UTIL_MCMC_WRITER\|STAN_CALLBACKS_UNIQUE_STREAM_WRITER\)_HPP/a #include <stanforge/run.hpp>

# command.hpp
/^int command(int argc/a\  stanforge::run::begin(argv);
/^      = new_model(\*var_context, random_seed/a\  stanforge::run::adopt(model);
/^  return return_code;/i\  stanforge::run::milestone();

# mcmc_writer.hpp. A file that ends with the times looks whole, so the last check comes first.
/^  void write_adapt_finish(/a\    stanforge::run::milestone();
/^  void write_timing(double warmDeltaT, double sampleDeltaT) {/a\    stanforge::run::milestone();

# unique_stream_writer.hpp
/^  void operator()(const \(std::vector<double>\|Eigen::Matrix<double.*>\)& values) {/a\    if (output_ != nullptr) stanforge::run::before_result();
