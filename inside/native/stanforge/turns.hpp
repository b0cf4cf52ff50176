#pragma once
#include <atomic>
#include <cstdint>
#include <string>

namespace stanforge {

// A GPU takes longer to switch between processes than to compute a gradient. So processes that
// keep it busy agree to use it in long turns. The agreement is a deadline in shared memory, not a
// lock: no result depends on it, and a process that stops or dies holds up nobody.
class TurnSchedule {
 public:
  // With no name, or no shared memory, nobody waits.
  explicit TurnSchedule(const std::string& name);
  void enter();
  void leave();

 private:
  struct Shared {
    std::atomic<std::int64_t> held_until, last_asked;
  };

  bool extend(std::int64_t until);
  void wait_for_turn();

  Shared* shared_ = nullptr;
  std::int64_t written_ = -1;  // this process holds the turn while held_until is this
  std::int64_t turn_ends_ = 0, left_ = 0;
  double usual_pause_ = 0;
};

// The same in every process that uses Stan's GPU. Empty for a CPU, or if the driver does not tell.
std::string gpu_identity();

// Lives for one use of Stan's device.
struct Turn {
  Turn();
  ~Turn();
  Turn(const Turn&) = delete;
};

}  // namespace stanforge
