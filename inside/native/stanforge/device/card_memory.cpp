#include <dlfcn.h>
#include <fcntl.h>
#include <stanforge/device/card_memory.hpp>
#include <stanforge/device/device.hpp>
#include <stanforge/device/file.hpp>
#include <stanforge/device/run.hpp>
#include <sys/file.h>
#include <sys/stat.h>
#include <sstream>
#include <thread>

namespace stanforge {
namespace {

constexpr long MIB = 1L << 20;
constexpr std::size_t SMALLEST_COUNTED = 64 << 10;
// An estimate of what a driver takes for a process before its first buffer.
constexpr long CONTEXT_BYTES = 256 * MIB;
// CUDA keeps private memory for every thread that its units can hold, whatever a launch's size.
constexpr long THREADS_A_UNIT = 2048;
// It holds what the process needs, the card's capacity and the ledger's name.
constexpr char AWAITED[] = "STANFORGE_AWAITS_ROOM";

// A file that this user's processes share. None if it cannot be had, or is another user's.
File open_shared(const std::string& name) {
  const std::string path = shared_stem() + "-" + name;
  File file(open(path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
  struct stat status;
  return fstat(file(), &status) == 0 && status.st_uid == geteuid() ? std::move(file) : File();
}

// Each process states the most that it has needed as the length of a lock on one shared file,
// which stays empty. The kernel forgets that lock when the process ends, however it ends.
class Ledger {
 public:
  struct Others {
    long total = 0, largest = 0;
  };

  explicit Ledger(const std::string& card) : name(card), file_(open_shared("memory-" + card)) {}

  // Processes decide one at a time.
  void lock() { flock(file_(), LOCK_EX); }
  void unlock() { flock(file_(), LOCK_UN); }

  Others others() const {
    Others found;
    for (long slot = 0; slot < SLOTS; slot++) {
      struct flock other = range(slot, 1);
      if (fcntl(file_(), F_GETLK, &other) || other.l_type == F_UNLCK) continue;
      found.total += other.l_len;
      found.largest = std::max<long>(found.largest, other.l_len);
    }
    return found;
  }

  void hold(long bytes) {
    held = bytes;
    for (; slot_ < SLOTS; slot_++) {
      const struct flock own = range(slot_, bytes);
      if (fcntl(file_(), F_SETLK, &own) == 0) return;
    }
  }

  const std::string name;
  long held = 0;

 private:
  static constexpr long SLOTS = 256, SLOT_BYTES = 1L << 44;

  static struct flock range(long slot, long bytes) {
    return {F_WRLCK, SEEK_SET, slot * SLOT_BYTES, bytes, 0};
  }

  const File file_;
  long slot_ = 0;
};

// Never destroyed: the driver's threads free buffers until the process ends.
struct Card {
  std::mutex mutex;
  std::optional<Ledger> ledger;
  std::atomic<long> buffers = 0;
  long private_bytes = 0;
  bool has_refused = false;
}& card = *new Card;

// What is free now, whoever has the rest. Only PoCL makes a CUDA context that can be asked.
long free_bytes() {
  void* const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  void* const ask = driver ? dlsym(driver, "cuMemGetInfo_v2") : nullptr;
  long free, total;
  return ask && reinterpret_cast<int (*)(long*, long*)>(ask)(&free, &total) == 0 ? free : LONG_MAX;
}

std::string in_mib(long bytes) { return std::to_string(divide_up(bytes, MIB)) + " MiB"; }

// Says whether the process may have `more` bytes beside what it has.
bool claim(long more) {
  const cl::Device& device = stan::math::opencl_context.device()[0];
  if (!(device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_GPU)) return true;
  const std::lock_guard in_process(card.mutex);
  if (!card.ledger) card.ledger.emplace(gpu_identity());
  Ledger& ledger = *card.ledger;
  const long needed = CONTEXT_BYTES + card.private_bytes + card.buffers + more;
  if (needed <= ledger.held) return true;

  const std::lock_guard between_processes(ledger);
  const Ledger::Others others = ledger.others();
  const long total = device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>(), for_desktop = total / 16;
  const long free = std::min(free_bytes(), total) - for_desktop / 2;
  const long capacity = std::min(total - for_desktop, others.total + needed - more + free);
  if (others.total + needed <= capacity) {
    ledger.hold(needed);
    return true;
  }
  if (others.total && needed <= capacity && run::can_restart()) {
    run::restart(AWAITED,
                 std::to_string(needed) + " " + std::to_string(capacity) + " " + ledger.name);
  }
  if (run::is_own_thread() && more && !std::exchange(card.has_refused, true)) {
    run::tell_user("the card has no room for this chain, which needs at least " + in_mib(needed) +
                   " of the " + in_mib(std::max(0L, capacity - others.total)) +
                   " that it can have. Use less data, or close other programs that use the card.");
  }
  return !more;
}

void CL_CALLBACK forget_buffer(cl_mem, void* bytes) {
  card.buffers -= reinterpret_cast<long>(bytes);
}

}  // namespace

// The others are most likely chains of the same fit, so this one will need as much as they do.
void wait_for_room() {
  std::istringstream awaited{std::string(setting(AWAITED))};
  long needed, capacity;
  if (!(awaited >> needed >> capacity)) return;
  std::string name;
  awaited >> name;
  Ledger& ledger = card.ledger.emplace(name);
  for (bool has_told = false;; std::this_thread::sleep_for(std::chrono::milliseconds(200))) {
    const std::lock_guard between_processes(ledger);
    const Ledger::Others others = ledger.others();
    const long wanted = std::max(needed, others.largest);
    if (!others.total || others.total + wanted <= capacity) return ledger.hold(wanted);
    if (std::exchange(has_told, true)) continue;
    run::tell_user(
        "the card has no room for another chain, so this one waits for its turn. Those "
        "that are running hold " +
        in_mib(others.total) + " of " + in_mib(capacity) + ".");
  }
}

void claim_private_memory(long bytes) {
  const long more = bytes * THREADS_A_UNIT * Device::current().units - card.private_bytes;
  if (more <= 0) return;
  if (!claim(more)) throw cl::Error(CL_MEM_OBJECT_ALLOCATION_FAILURE, "claim_private_memory");
  card.private_bytes += more;
}

}  // namespace stanforge

// Stands before the loader's, for Stan's calls and ours alike.
cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void* host,
                      cl_int* status) {
  using namespace stanforge;
  static const auto next =
      reinterpret_cast<decltype(&clCreateBuffer)>(dlsym(RTLD_NEXT, "clCreateBuffer"));
  const long counted = bytes < SMALLEST_COUNTED || flags & CL_MEM_ALLOC_HOST_PTR ? 0 : bytes;
  if (!claim(counted)) {
    if (status) *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return nullptr;
  }
  const cl_mem buffer = next(context, flags, bytes, host, status);
  if (buffer && counted) {
    card.buffers += counted;
    clSetMemObjectDestructorCallback(buffer, forget_buffer, reinterpret_cast<void*>(counted));
  }
  return buffer;
}
