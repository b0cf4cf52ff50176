/* Part of startup.c. It warns when the Stan programs on one GPU need more memory than it has:
 * WSL2 then gives no error, but moves buffers to system memory (microsoft/WSL#11050).
 *
 * Each process states what it holds as the length of a lock on one shared file, which stays
 * empty. The kernel forgets that lock when the process ends, however it ends. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#pragma comment(lib, "dl")

#define MIB (1L << 20)
#define SMALLEST_COUNTED (64L << 10)
/* An estimate of what a driver takes for a process before its first buffer. */
#define CONTEXT_BYTES (256 * MIB)
#define SLOTS 256
#define SLOT_BYTES (1L << 44)

static struct {
  atomic_flag busy;
  int looked, warned;
  int ledger; /* -1 unless the device is a GPU and this process has a slot */
  long slot, capacity, held, peak;
} card = {.busy = ATOMIC_FLAG_INIT, .ledger = -1};

static int set_lock(int file, short type, long start, long length) {
  struct flock range = {.l_type = type, .l_start = start, .l_len = length};
  return fcntl(file, F_SETLK, &range) == 0;
}

/* Not its number, since two jobs of a cluster may each know a different GPU as device 0. */
static unsigned long card_identity(cl_device_id device) {
  enum { UUID = 0x106A, PCI_BUS = 0x4008, PCI_SLOT = 0x4009, PCI_DOMAIN = 0x400A };
  static const char NO_UUID[16];
  struct {
    char uuid[16], name[256], visible[256];
    cl_uint address[3];
  } known = {0};
  clGetDeviceInfo(device, UUID, sizeof known.uuid, known.uuid, NULL);
  if (memcmp(known.uuid, NO_UUID, sizeof NO_UUID) == 0) {
    const cl_device_info parts[] = {PCI_DOMAIN, PCI_BUS, PCI_SLOT};
    for (int i = 0; i < 3; i++)
      clGetDeviceInfo(device, parts[i], sizeof(cl_uint), &known.address[i], NULL);
    clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof known.name, known.name, NULL);
    snprintf(known.visible, sizeof known.visible, "%s", getenv("CUDA_VISIBLE_DEVICES") ?: "");
  }
  unsigned long hash = 0;
  for (size_t i = 0; i < sizeof known; i++) hash = hash * 131 + ((unsigned char*)&known)[i];
  return hash;
}

static void open_ledger(cl_context context) {
  cl_device_id device = NULL;
  cl_device_type type = 0;
  cl_ulong capacity = 0;
  if (clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof device, &device, NULL)) return;
  clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
  clGetDeviceInfo(device, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof capacity, &capacity, NULL);
  if (!(type & CL_DEVICE_TYPE_GPU) || !capacity) return;
  card.capacity = capacity;

  char path[96];
  struct stat found;
  snprintf(path, sizeof path, "/dev/shm/stanforge-%u-memory-%lx", geteuid(), card_identity(device));
  const int file = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
  if (file < 0) return;
  if (fstat(file, &found) == 0 && found.st_uid == geteuid()) {
    for (card.slot = 0; card.slot < SLOTS; card.slot++) {
      if (set_lock(file, F_WRLCK, card.slot * SLOT_BYTES, CONTEXT_BYTES)) {
        card.ledger = file;
        return;
      }
    }
  }
  close(file);
}

/* cmdstanpy and brms hide what a chain prints, so their own terminal or pipe is told as well. */
static void tell_user(const char* message) {
  fputs(message, stderr);
  char path[64];
  struct stat ours, theirs;
  snprintf(path, sizeof path, "/proc/%d/fd/2", getppid());
  if (stat(path, &theirs) || !(S_ISCHR(theirs.st_mode) || S_ISFIFO(theirs.st_mode))) return;
  if (fstat(2, &ours) == 0 && ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino) return;
  const int file = open(path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
  if (file < 0) return;
  dprintf(file, "%s", message);
  close(file);
}

static void warn_if_full(void) {
  const long own = CONTEXT_BYTES + card.held;
  long total = own, programs = 1;
  for (long slot = 0; slot < SLOTS; slot++) {
    struct flock other = {.l_type = F_WRLCK, .l_start = slot * SLOT_BYTES, .l_len = 1};
    if (fcntl(card.ledger, F_GETLK, &other) == 0 && other.l_type != F_UNLCK) {
      total += other.l_len;
      programs++;
    }
  }
  if (total <= card.capacity) return;
  card.warned = 1;
  char message[512];
  snprintf(message, sizeof message,
           "\nstanforge: the GPU's memory is full. %ld %s at least %ld MiB, and it has %ld MiB.\n"
           "Sampling will be very slow under WSL2, and may fail elsewhere.\n%s\n",
           programs, programs > 1 ? "chains need" : "chain needs", total / MIB, card.capacity / MIB,
           programs > 1 && own <= card.capacity
               ? "Run fewer chains at once: `parallel_chains` in cmdstanr and cmdstanpy, `cores` "
                 "in brms."
               : "Use less data, or leave out the OpenCL option to sample on the CPU.");
  tell_user(message);
}

/* The driver's threads call this too, as they free buffers. */
static void count_bytes(cl_context context, long change) {
  while (atomic_flag_test_and_set(&card.busy)) usleep(10);
  if (!card.looked) open_ledger(context);
  card.looked = 1;
  if (card.ledger >= 0) {
    card.held += change;
    const long start = card.slot * SLOT_BYTES, length = CONTEXT_BYTES + card.held;
    if (change > 0) set_lock(card.ledger, F_WRLCK, start, length);
    if (change < 0) set_lock(card.ledger, F_UNLCK, start + length, -change);
    if (card.held > card.peak && !card.warned) warn_if_full();
    if (card.held > card.peak) card.peak = card.held;
  }
  atomic_flag_clear(&card.busy);
}

static void CL_CALLBACK forget_buffer(__attribute__((unused)) cl_mem buffer, void* bytes) {
  count_bytes(NULL, -(long)bytes);
}

/* Stands before the loader's, for Stan's calls and ours alike. */
cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void* host,
                      cl_int* status) {
  static _Atomic(__typeof__(&clCreateBuffer)) next;
  if (!next) next = (__typeof__(&clCreateBuffer))dlsym(RTLD_NEXT, "clCreateBuffer");
  const cl_mem buffer = next(context, flags, bytes, host, status);
  if (buffer && bytes >= SMALLEST_COUNTED) {
    count_bytes(context, bytes);
    if (card.ledger >= 0) clSetMemObjectDestructorCallback(buffer, forget_buffer, (void*)bytes);
  }
  return buffer;
}
