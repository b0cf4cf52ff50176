#pragma once
#include <stanforge/device/file.hpp>
#include <chrono>

// How one user's processes find each other: by sockets in a folder that nobody else can enter.
// None of these functions waits for another process.
namespace stanforge {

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
