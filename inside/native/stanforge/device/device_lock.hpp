#pragma once
#include <chrono>
#include <mutex>

namespace stanforge {

using Clock = std::chrono::steady_clock;

// Says whether `happened` came true in time. A thread that slept would take longer to wake than a
// gradient takes.
template <typename Test>
bool spin_until(Test happened, Clock::duration longest) {
  if (happened()) return true;
  for (const auto end = Clock::now() + longest; Clock::now() < end; __builtin_ia32_pause()) {
    if (happened()) return true;
  }
  return false;
}

// Held for every call of ours to the driver, because the server's thread makes some too. PoCL ties
// together the commands that share a buffer, and two threads must not finish the same one.
class DeviceLock {
 public:
  DeviceLock() {
    if (!spin_until([] { return mutex().try_lock(); }, std::chrono::microseconds(200))) {
      mutex().lock();
    }
  }
  ~DeviceLock() { mutex().unlock(); }
  DeviceLock(const DeviceLock&) = delete;

 private:
  static std::recursive_mutex& mutex() {
    static auto& only = *new std::recursive_mutex;
    return only;
  }
};

}  // namespace stanforge
