#pragma once
#include <unistd.h>
#include <cstdlib>
#include <string>
#include <utility>

namespace stanforge {

class File {
 public:
  File() = default;
  explicit File(int descriptor) : descriptor_(descriptor) {}
  File(File&& other) : descriptor_(std::exchange(other.descriptor_, -1)) {}
  File& operator=(File other) {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~File() {
    if (*this) close(descriptor_);
  }

  explicit operator bool() const { return descriptor_ >= 0; }
  int operator()() const { return descriptor_; }

 private:
  int descriptor_ = -1;
};

// How the path of each file that this user's processes share begins.
inline std::string shared_stem() {
  const char* chosen = std::getenv("STANFORGE_SHARED_FOLDER");
  return (chosen && *chosen ? chosen : "/dev/shm") + ("/stanforge-" + std::to_string(geteuid()));
}

}  // namespace stanforge
