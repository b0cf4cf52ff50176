#pragma once
#include <stanforge/patches/milestones.hpp>
#include <stanforge/patches/untaped_gradient.hpp>
#include <atomic>

// One run of CmdStan's program. Another host of a model, such as Python, tells of none.
namespace stanforge::run {

// What a fused model does for its host. Any thread may ask.
class Fused {
 public:
  using Model = stan::model::model_base;

  // As run::gradient().
  virtual bool gradient(const Model& model, const Eigen::VectorXd& point, double& density,
                        Eigen::VectorXd& gradient, std::ostream* out) = 0;
  // Compares this thread's latest answers with Stan's.
  virtual void check(const Model& model) = 0;
  // For a host that tells of no milestones. It throws if answers that were given cannot be trusted.
  virtual void before_draw(const Model& model) = 0;
  virtual bool is_integer(const std::string& variable) const = 0;

  // For these two, no other thread may be at work.
  virtual void check_all(const Model& model) = 0;
  // One line of JSON, which becomes a comment in each chain's CSV file.
  virtual std::string report() = 0;

 protected:
  ~Fused() = default;
};

// How many draws have had their long variables from kernels.
inline std::atomic<long> draws_on_device = 0;

// If STANFORGE_POINTWISE names a folder, this does the job in it and ends the run. It is defined in
// pointwise/.
void do_pointwise_job(const stan::model::model_base& model);

// A model's constructor offers, and its caller then takes. Null if the model is not fused.
void offer(Fused& fused);
Fused* take_offered();

// A program that may call Stan's own kernels calls this as it starts.
bool forbid_threads();
// As the patches chains-in-turn and output-size declare them.
bool prepare_for_threads();
bool is_integer(const std::string& variable);

// The server's thread works for other runs, and so neither restarts this one nor speaks for it.
void work_for_others();
bool is_own_thread();
// Until a result is written, nothing is lost by starting again.
bool can_restart();
// While one lasts, its thread cannot.
struct NoRestart {
  NoRestart() { count++; }
  ~NoRestart() { count--; }
  static inline thread_local int count = 0;
};
// Runs the same command in this process, with one more environment variable. It returns if another
// thread has written a result meanwhile.
void restart(const std::string& variable, const std::string& value);
// Ends the run with status 70. Outside a run it prints the message, and throws std::runtime_error.
[[noreturn]] void fail(const std::string& message);

// One line for stderr. Our hooks show it in cmdstanpy, cmdstanr and brms.
void tell_user(const std::string& line);

}  // namespace stanforge::run
