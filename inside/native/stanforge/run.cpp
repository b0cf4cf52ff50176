#include <fcntl.h>
#include <stanforge/card_memory.hpp>
#include <stanforge/meeting.hpp>
#include <stanforge/run.hpp>
#include <sys/stat.h>
#include <sysexits.h>
#include <atomic>
#include <iostream>
#include <thread>

namespace stanforge::run {
namespace {

struct Current {
  const char* const* argv = nullptr;
  std::thread::id thread;
  const stan::model::model_base* model = nullptr;
  std::function<void(const stan::model::model_base&)> action;
  std::atomic<bool> has_results = false;
} current;

}  // namespace

bool is_own_thread() { return std::this_thread::get_id() == current.thread; }

void begin(const char* const* argv) {
  current.argv = argv;
  current.thread = std::this_thread::get_id();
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

void tell_user(const std::string& line) {
  const std::string text = "stanforge: " + line + "\n";
  std::cerr << text;
  const std::string path = "/proc/" + std::to_string(getppid()) + "/fd/2";
  struct stat ours, theirs;
  if (stat(path.c_str(), &theirs) || !(S_ISCHR(theirs.st_mode) || S_ISFIFO(theirs.st_mode))) return;
  if (fstat(2, &ours) == 0 && ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino) return;
  const File parents(open(path.c_str(), O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  if (parents) dprintf(parents(), "%s", text.c_str());
}

}  // namespace stanforge::run
