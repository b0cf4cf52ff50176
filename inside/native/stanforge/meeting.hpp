#pragma once
#include <unistd.h>
#include <chrono>
#include <string>
#include <utility>

// How one user's processes find each other: by sockets in a folder that nobody else can enter.
// None of these functions waits for another process.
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

// A file that this user's processes share. None if it cannot be had, or is another user's.
File open_shared(const std::string& name);

struct Meeting {
  File socket;  // none if it cannot be had now
  bool is_first = false;
};

// The first process to give a name gets a socket that listens, and the others one that is
// connected to it.
Meeting meet(const std::string& name);
// For the first process, before it closes its socket.
void withdraw(const std::string& name);
// Removes the sockets of processes that were killed.
void clear_up();

bool send_file(const File& socket, const File& file);
File receive_file(const File& socket);
// Whether there is something to read, or the other end has gone. This one does wait.
bool has_news(const File& socket, std::chrono::microseconds within = {});

}  // namespace stanforge
