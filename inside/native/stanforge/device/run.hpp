#pragma once
#include <stanforge/patches/milestones.hpp>
#include <stanforge/patches/untaped_gradient.hpp>
#include <functional>

// One run of CmdStan's program. Another host of a model, such as R, tells of none.
namespace stanforge::run {

// A model's constructor calls these three. Outside a run they do nothing.
void at_milestones(std::function<void(const stan::model::model_base&)> action);
// `describe` gives one line of JSON, which becomes a comment in each chain's CSV file.
void describe_with(std::function<std::string()> describe);
// The arguments are those of gradient().
using Gradient = std::function<bool(const stan::model::model_base&, const Eigen::VectorXd&, double&,
                                    Eigen::VectorXd&, std::ostream*)>;
void differentiate_with(Gradient gradient);

// Not the server's, nor Pathfinder's writer, which must not touch the model.
bool is_own_thread();
// Until a result is written, nothing is lost by starting again. Only the run's own thread may.
bool can_restart();
// Runs the same command in this process, with one more environment variable.
void restart(const char* variable, const std::string& value);
// Ends the run with status 70. Outside a run it throws std::runtime_error.
[[noreturn]] void fail(const std::string& message);

// One line for stderr. Our hooks show it in cmdstanpy, cmdstanr and brms.
void tell_user(const std::string& line);

}  // namespace stanforge::run
