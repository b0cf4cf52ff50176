#include <malloc.h>
#include <stanforge/device/card_memory.hpp>
#include <stanforge/device/run.hpp>
#include <sysexits.h>
#include <unistd.h>
#include <atomic>
#include <cstring>
#include <iostream>
#include <thread>

namespace stanforge::run {
namespace {

// In a comment, the readers of Stan's CSV files take these for a setting, a time or a metric.
constexpr std::string_view MISREAD[] = {
    "=", "(", "#", "Elapsed Time", "inverse mass", "Adaptation terminated"};

struct Current {
  const char* const* argv = nullptr;
  std::thread::id thread;
  const stan::model::model_base* model = nullptr;
  std::function<void(const stan::model::model_base&)> action;
  std::function<std::string()> describe;
  Gradient gradient;
  std::atomic<bool> has_results = false;
} current;

}  // namespace

bool is_own_thread() { return std::this_thread::get_id() == current.thread; }

void begin(const char* const* argv) {
  current.argv = argv;
  current.thread = std::this_thread::get_id();
  // glibc would give the heap's top back after each gradient, and fault it in again for the next.
  // These are the limits to which it raises its own, once a large block has been freed.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  wait_for_room();
}

void adopt(const stan::model::model_base& model) { current.model = &model; }

void milestone() {
  if (is_own_thread() && current.model && current.action) current.action(*current.model);
}

void before_result() {
  if (current.has_results) return;
  milestone();
  current.has_results = true;
}

void at_milestones(std::function<void(const stan::model::model_base&)> action) {
  if (current.argv && !current.model) current.action = std::move(action);
}

void describe_with(std::function<std::string()> describe) {
  if (current.argv && !current.model) current.describe = std::move(describe);
}

void differentiate_with(Gradient gradient) {
  if (current.argv && !current.model) current.gradient = std::move(gradient);
}

bool gradient(const void* model, const Eigen::VectorXd& point, double& density,
              Eigen::VectorXd& gradient, std::ostream* out) {
  return model == current.model && current.gradient && is_own_thread() &&
         current.gradient(*current.model, point, density, gradient, out);
}

// JSON can hold what is misread only within a string, where any character may be an escape.
std::string comment() {
  if (!current.describe) return "";
  std::string json = current.describe();
  for (const std::string_view text : MISREAD) {
    char escape[sizeof "\\u0000"];
    std::snprintf(escape, sizeof escape, "\\u%04x", static_cast<unsigned char>(text.back()));
    for (std::size_t at = 0; (at = json.find(text, at)) != json.npos;)
      json.replace(at + text.size() - 1, 1, escape);
  }
  return "stanforge: " + json;
}

bool can_restart() { return is_own_thread() && !current.has_results; }

void restart(const char* variable, const std::string& value) {
  std::cout.flush();
  setenv(variable, value.c_str(), 1);
  execv("/proc/self/exe", const_cast<char* const*>(current.argv));
  fail(std::string("the program could not start again: ") + std::strerror(errno));
}

// Stan's algorithms take an exception for a point to be rejected, and go on.
void fail(const std::string& message) {
  if (!current.argv) throw std::runtime_error("stanforge: " + message);
  std::cout.flush();
  std::cerr << "stanforge: " << message << std::endl;
  std::_Exit(EX_SOFTWARE);
}

void tell_user(const std::string& line) { std::cerr << "stanforge: " + line + "\n"; }

}  // namespace stanforge::run
