#pragma once
#include <functional>
#include <string>

namespace stan::model {
class model_base;
}

// One run of CmdStan's program. Another host of a model, such as R, tells of none.
namespace stanforge::run {

// The run-milestones patch makes these four calls. A milestone is the end of warm-up, the moment
// before the first result is written, and the end of the run.
#ifdef STAN_OPENCL
void begin(const char* const* argv);
void adopt(const stan::model::model_base& model);
void milestone();
void before_result();
#else
inline void begin(const char* const*) {}
inline void adopt(const stan::model::model_base&) {}
inline void milestone() {}
inline void before_result() {}
#endif

// Outside a run it is forgotten.
void at_milestones(std::function<void(const stan::model::model_base&)> action);

// Not the server's, nor Pathfinder's writer, which must not touch the model.
bool is_own_thread();
// Until a result is written, nothing is lost by starting again. Only the run's own thread may.
bool can_restart();
// Runs the same command in this process, with one more environment variable.
void restart(const char* variable, const std::string& value);
// Ends the run with status 70. Outside a run it throws std::runtime_error.
[[noreturn]] void fail(const std::string& message);

// A line for stderr. cmdstanpy and brms hide that, so their own terminal or pipe gets it too.
void tell_user(const std::string& line);

}  // namespace stanforge::run
