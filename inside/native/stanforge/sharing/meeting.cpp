#include <fcntl.h>
#include <poll.h>
#include <stanforge/sharing/meeting.hpp>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <cstring>
#include <filesystem>

namespace stanforge {
namespace {

std::string meeting_folder() { return shared_stem() + "/"; }

File new_socket() { return File(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)); }

// `act` is bind or connect. This gives errno, or 0.
template <typename Act>
int with_address(Act act, const File& socket, const std::string& path) {
  sockaddr_un address = {AF_UNIX, {}};
  if (path.size() >= sizeof address.sun_path) return ENAMETOOLONG;
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  return act(socket(), reinterpret_cast<sockaddr*>(&address), sizeof address) ? errno : 0;
}

// Locked, because a socket that does not listen yet looks like one that was left behind.
File lock_private_folder() {
  const std::string path = shared_stem();  // with a slash, a link would be followed
  mkdir(path.c_str(), 0700);
  File folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat status;
  const bool is_private =
      fstat(folder(), &status) == 0 && status.st_uid == geteuid() && !(status.st_mode & 077);
  return is_private && flock(folder(), LOCK_EX | LOCK_NB) == 0 ? std::move(folder) : File();
}

void remove_sockets_of_the_dead() {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(meeting_folder(), ignored)) {
    if (entry.is_socket(ignored) &&
        with_address(connect, new_socket(), entry.path()) == ECONNREFUSED) {
      unlink(entry.path().c_str());
    }
  }
}

// One byte, and room for one descriptor.
struct Envelope {
  char byte = 0;
  iovec text = {&byte, 1};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
  msghdr message = {nullptr, 0, &text, 1, control, sizeof control, 0};
};

}  // namespace

Meeting meet(const std::string& name) {
  const File folder = lock_private_folder();
  if (!folder) return {};
  const std::string path = meeting_folder() + name;
  File socket = new_socket();
  if (!with_address(connect, socket, path)) return {std::move(socket)};
  remove_sockets_of_the_dead();
  if (with_address(bind, socket, path) || listen(socket(), SOMAXCONN)) return {};
  return {std::move(socket), true};
}

void withdraw(const std::string& name) { unlink((meeting_folder() + name).c_str()); }

void clear_up() {
  if (const File folder = lock_private_folder()) remove_sockets_of_the_dead();
}

bool send_file(const File& socket, const File& file) {
  Envelope envelope;
  cmsghdr& header = *CMSG_FIRSTHDR(&envelope.message);
  header.cmsg_len = CMSG_LEN(sizeof(int));
  header.cmsg_level = SOL_SOCKET;
  header.cmsg_type = SCM_RIGHTS;
  const int descriptor = file();
  std::memcpy(CMSG_DATA(&header), &descriptor, sizeof descriptor);
  return sendmsg(socket(), &envelope.message, MSG_NOSIGNAL) == 1;
}

File receive_file(const File& socket) {
  Envelope envelope;
  int descriptor = -1;
  if (recvmsg(socket(), &envelope.message, MSG_CMSG_CLOEXEC) == 1) {
    const cmsghdr* header = CMSG_FIRSTHDR(&envelope.message);
    if (header) std::memcpy(&descriptor, CMSG_DATA(header), sizeof descriptor);
  }
  return File(descriptor);
}

bool has_news(const File& socket, std::chrono::microseconds within) {
  pollfd wanted = {socket(), POLLIN, 0};
  const timespec longest = {within.count() / 1'000'000, within.count() % 1'000'000 * 1000};
  return ppoll(&wanted, 1, &longest, nullptr) > 0;
}

}  // namespace stanforge
