#include <fcntl.h>
#include <stanforge/device.hpp>
#include <stanforge/meeting.hpp>
#include <sys/mman.h>
#include <thread>

namespace stanforge {
namespace {

// Times are in microseconds.
constexpr std::int64_t TURN = 50'000;
constexpr std::int64_t POLL = 500;
// A holder that is away for this long loses its turn.
constexpr std::int64_t GRACE = 1'000;
// A process that usually spends longer than this on the CPU between calls takes no turns: the
// others make better use of its pauses. It is about what a switch costs on an H200.
constexpr double LONGEST_PAUSE = 80;

std::int64_t now() {
  const auto since_boot = Clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::microseconds>(since_boot).count();
}

void sleep_for(std::int64_t time) { std::this_thread::sleep_for(std::chrono::microseconds(time)); }

// Empty if the driver does not answer this query.
std::string ask(const cl::Device& device, cl_device_info query) {
  char answer[16] = {};
  std::size_t size = 0;
  const bool known = clGetDeviceInfo(device(), query, sizeof answer, answer, &size) == CL_SUCCESS;
  return {answer, known ? size : 0};
}

// With slow calls, the GPU would stand idle for most of a turn.
TurnSchedule& device_schedule() {
  static TurnSchedule schedule(
      setting("STANFORGE_TAKE_TURNS") == "0" || Device::current().has_slow_calls ? ""
                                                                                 : gpu_identity());
  return schedule;
}

}  // namespace

// Not its number, since two jobs of a cluster may each know a different GPU as device 0.
std::string gpu_identity() {
  constexpr cl_device_info UUID = 0x106A, PCI_BUS = 0x4008, PCI_SLOT = 0x4009, PCI_DOMAIN = 0x400A;
  const cl::Device& device = stan::math::opencl_context.device()[0];
  if (!(device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_GPU)) return "";
  std::string identity = ask(device, UUID);
  if (identity.find_first_not_of('\0') == std::string::npos) {
    // PoCL gives only the address, which the MIG slices of one card share.
    const char* slice = std::getenv("CUDA_VISIBLE_DEVICES");
    identity = ask(device, PCI_DOMAIN) + ask(device, PCI_BUS) + ask(device, PCI_SLOT);
    identity += slice && !identity.empty() ? slice : "";
  }
  return identity.empty() ? "" : std::to_string(std::hash<std::string>{}(identity));
}

TurnSchedule::TurnSchedule(const std::string& name) {
  if (name.empty()) {
    return;
  }
  const File file = open_shared(name);
  if (file && posix_fallocate(file(), 0, sizeof(Shared)) == 0) {
    void* memory = mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED, file(), 0);
    shared_ = memory == MAP_FAILED ? nullptr : static_cast<Shared*>(memory);
  }
}

void TurnSchedule::enter() {
  if (!shared_) {
    return;
  }
  const std::int64_t time = now();
  usual_pause_ += (std::min(time - left_, GRACE) - usual_pause_) / 32;
  if (usual_pause_ > LONGEST_PAUSE) {
    extend(0);
  } else if (time >= turn_ends_ || !extend(time + TURN)) {
    wait_for_turn();
  }
}

void TurnSchedule::leave() {
  if (shared_) {
    left_ = now();
    extend(left_ + GRACE);
  }
}

// Moves the deadline, if this process holds the turn. A deadline of 0 gives the turn up.
bool TurnSchedule::extend(std::int64_t until) {
  const bool held = shared_->held_until.compare_exchange_strong(written_, until);
  written_ = held && until ? until : -1;
  return held;
}

void TurnSchedule::wait_for_turn() {
  if (extend(0) && now() - shared_->last_asked < TURN) {
    sleep_for(2 * POLL);
  }
  for (;; sleep_for(POLL)) {
    std::int64_t until = shared_->held_until;
    const std::int64_t time = now();
    // A deadline further off than a turn was written by another clock.
    const bool free = until <= time || until > time + TURN;
    if (free && shared_->held_until.compare_exchange_strong(until, time + TURN)) {
      written_ = turn_ends_ = time + TURN;
      return;
    }
    shared_->last_asked = time;
  }
}

Turn::Turn() {
  const DeviceLock lock;
  device_schedule().enter();
}

Turn::~Turn() {
  const DeviceLock lock;
  device_schedule().leave();
}

}  // namespace stanforge
