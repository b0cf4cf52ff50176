#include <malloc.h>
#include <stanforge/device/card_memory.hpp>
#include <stanforge/device/driver.hpp>
#include <stanforge/device/run.hpp>
#include <sysexits.h>
#include <unistd.h>
#include <atomic>
#include <cstring>
#include <iostream>
#include <mutex>

namespace stanforge::run {
namespace {

// In a comment, the readers of Stan's CSV files take these for a setting, a time or a metric.
constexpr std::string_view MISREAD[] = {
    "=", "(", "#", "Elapsed Time", "inverse mass", "Adaptation terminated"};

struct Current {
  const char* const* argv = nullptr;
  const stan::model::model_base* model = nullptr;
  Fused* fused = nullptr;
  std::mutex restarting;
  std::atomic<bool> has_results = false;
} current;

bool allows_threads = true;
thread_local Fused* offered = nullptr;
thread_local bool works_for_others = false;

}  // namespace

void offer(Fused& fused) { offered = &fused; }

Fused* take_offered() { return std::exchange(offered, nullptr); }

bool forbid_threads() { return allows_threads = false; }

bool prepare_for_threads() {
  driver::load();
  return allows_threads;
}

void work_for_others() { works_for_others = true; }

bool is_own_thread() { return !works_for_others; }

void begin(const char* const* argv) {
  current.argv = argv;
  // glibc would give the heap's top back after each gradient, and fault it in again for the next.
  // These are the limits to which it raises its own, once a large block has been freed.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  wait_for_room();
}

void adopt(const stan::model::model_base& model) {
  current.model = &model;
  current.fused = take_offered();
  do_pointwise_job(model);
}

bool is_integer(const std::string& variable) {
  return current.fused && current.fused->is_integer(variable);
}

void milestone() {
  if (current.fused) current.fused->check(*current.model);
}

void before_result() {
  if (current.has_results) return;
  milestone();
  const std::lock_guard lock(current.restarting);
  current.has_results = true;
}

void end() {
  if (current.fused) current.fused->check_all(*current.model);
}

bool gradient(const void* model, const Eigen::VectorXd& point, double& density,
              Eigen::VectorXd& gradient, std::ostream* out) {
  return model == current.model && current.fused &&
         current.fused->gradient(*current.model, point, density, gradient, out);
}

// JSON can hold what is misread only within a string, where any character may be an escape.
std::string comment() {
  if (!current.fused) return "";
  std::string json = current.fused->report();
  for (const std::string_view text : MISREAD) {
    char escape[sizeof "\\u0000"];
    std::snprintf(escape, sizeof escape, "\\u%04x", static_cast<unsigned char>(text.back()));
    for (std::size_t at = 0; (at = json.find(text, at)) != json.npos;)
      json.replace(at + text.size() - 1, 1, escape);
  }
  return "stanforge: " + json;
}

bool can_restart() {
  return current.argv && is_own_thread() && !current.has_results && !NoRestart::count;
}

// Not by setenv, since other threads may be reading the variables.
void restart(const std::string& variable, const std::string& value) {
  const std::lock_guard lock(current.restarting);
  if (current.has_results) return;
  std::cout.flush();
  std::string added = variable + "=" + value;
  std::vector<char*> variables = {added.data()};
  for (char** each = environ; *each; each++) {
    if (std::strncmp(*each, added.c_str(), variable.size() + 1)) variables.push_back(*each);
  }
  variables.push_back(nullptr);
  execve("/proc/self/exe", const_cast<char* const*>(current.argv), variables.data());
  fail(std::string("the program could not start again: ") + std::strerror(errno));
}

// Stan's algorithms take an exception for a point to be rejected, and go on.
void fail(const std::string& message) {
  std::cout.flush();
  tell_user(message);
  if (!current.argv) throw std::runtime_error("stanforge: " + message);
  std::_Exit(EX_SOFTWARE);
}

void tell_user(const std::string& line) { std::cerr << "stanforge: " + line + "\n"; }

}  // namespace stanforge::run
