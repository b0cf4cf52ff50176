/* Stands in for NVIDIA's driver, as far as PoCL needs to compile and launch a kernel. It runs
 * nothing. With STUB_RECORDS, it saves each module in that folder, and lists each launch there.
 * Like the real driver, it refuses PTX that calls a function which the PTX does not define. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
  SUCCESS = 0,
  OUT_OF_MEMORY = 2,
  NOT_FOUND = 500,
  INVALID_PTX = 218,
  LAUNCH_TIMEOUT = 702,
  NOT_SUPPORTED = 801
};

static char handle;

/* STUB_REFUSES names a function that fails as it does once Windows has reset the card. */
static int status_of(const char* name) {
  return strcmp(name, getenv("STUB_REFUSES") ?: "") ? SUCCESS : LAUNCH_TIMEOUT;
}

#define SUCCEEDS(name) \
  int name() { return status_of(#name); }
#define UNSUPPORTED(name) \
  int name() { return NOT_SUPPORTED; }
#define GIVES(name, type, value) \
  int name(type* out) {          \
    *out = value;                \
    return SUCCESS;              \
  }

GIVES(cuDeviceGet, int, 0)
GIVES(cuDeviceGetCount, int, 1)
GIVES(cuDriverGetVersion, int, 13000)
GIVES(cuEventCreate, void*, &handle)
GIVES(cuStreamCreate, void*, &handle)

int cuCtxCreate_v2(void** context) {
  *context = &handle;
  return getenv("STUB_IS_FULL") ? OUT_OF_MEMORY : SUCCESS;
}

int cuDeviceGetName(char* name, int size) {
  snprintf(name, size, "Stub GPU");
  return SUCCESS;
}

/* An RTX 3060, by the numbers of CUdevice_attribute. */
int cuDeviceGetAttribute(int* value, int attribute) {
  static const int known[] = {[1] = 1024,  [2] = 1024, [3] = 1024, [4] = 64, [8] = 49152,
                              [9] = 65536, [10] = 32,  [16] = 28,  [75] = 8, [76] = 6};
  *value = attribute < (int)(sizeof known / sizeof *known) ? known[attribute] : 0;
  return SUCCESS;
}

int cuMemGetInfo_v2(size_t* available, size_t* total) {
  *available = *total = 12UL << 30;
  return SUCCESS;
}

int cuGetErrorName(int error, const char** name) {
  *name = error == INVALID_PTX ? "CUDA_ERROR_INVALID_PTX" : "CUDA_ERROR_STUB";
  return SUCCESS;
}

int cuGetErrorString(int error, const char** text) { return cuGetErrorName(error, text); }

int cuModuleGetGlobal_v2() { return NOT_FOUND; }

int cuModuleLoadData(void** module, const char* ptx) {
  *module = "";
  if (getenv("STUB_RECORDS")) {
    asprintf((char**)module, "%s/XXXXXX.ptx", getenv("STUB_RECORDS"));
    int file = mkstemps(*module, 4);
    dprintf(file, "%s", ptx);
    close(file);
  }
  for (const char* at = ptx; (at = strstr(at, ".extern .func")); ++at) {
    int length = strcspn(at, "\n");
    if (!memmem(at, length, "vprintf", 7)) { /* the one function that the driver supplies */
      fprintf(stderr, "unresolved: %.*s\n", length, at);
      return INVALID_PTX;
    }
  }
  return SUCCESS;
}

int cuModuleLoadDataEx(void** module, const char* ptx) { return cuModuleLoadData(module, ptx); }

int cuModuleLoad(void** module, const char* path) {
  char* ptx = NULL;
  size_t size = 0;
  FILE* file = fopen(path, "r");
  int status =
      file && getdelim(&ptx, &size, '\0', file) > 0 ? cuModuleLoadData(module, ptx) : NOT_FOUND;
  free(ptx);
  if (file) fclose(file);
  return status;
}

int cuModuleGetFunction(char** function, const char* module, const char* name) {
  return asprintf(function, "%s %s", module, name) < 0 ? OUT_OF_MEMORY : SUCCESS;
}

int cuLaunchKernel(const char* function, unsigned groups_x, unsigned groups_y, unsigned groups_z,
                   unsigned x, unsigned y, unsigned z) {
  if (!getenv("STUB_RECORDS")) return status_of(__func__);
  char path[4096];
  snprintf(path, sizeof path, "%s/launches", getenv("STUB_RECORDS"));
  FILE* log = fopen(path, "a");
  fprintf(log, "%s %u %u\n", function, x * y * z, groups_y > groups_z ? groups_y : groups_z);
  return fclose(log);
}

/* The device's memory is the host's, and starts as zeros. */
int cuMemAlloc_v2(void** memory, size_t bytes) {
  return (*memory = calloc(bytes, 1)) ? SUCCESS : OUT_OF_MEMORY;
}

int cuMemFree_v2(void* memory) {
  free(memory);
  return SUCCESS;
}

/* With STUB_GIVES_NAN, whatever is read back is NaN. */
int cuMemcpyDtoH_v2(void* to, const void* from, size_t bytes) {
  *(getenv("STUB_GIVES_NAN") ?: "") ? memset(to, 0xff, bytes) : memmove(to, from, bytes);
  return SUCCESS;
}

int cuMemcpyDtoHAsync_v2(void* to, const void* from, size_t bytes) {
  return cuMemcpyDtoH_v2(to, from, bytes);
}

#define COPIES(name)                                   \
  int name(void* to, const void* from, size_t bytes) { \
    memmove(to, from, bytes);                          \
    return status_of(#name);                           \
  }

COPIES(cuMemcpy)
COPIES(cuMemcpyAsync)
COPIES(cuMemcpyDtoDAsync_v2)
COPIES(cuMemcpyHtoDAsync_v2)
COPIES(cuMemcpyHtoD_v2)

SUCCEEDS(cuStreamWaitEvent)
SUCCEEDS(cuMemHostRegister_v2)
SUCCEEDS(cuMemHostUnregister)
SUCCEEDS(cuInit)
SUCCEEDS(cuCtxSetCurrent)
SUCCEEDS(cuCtxDestroy_v2)
SUCCEEDS(cuModuleUnload)
SUCCEEDS(cuEventRecord)
SUCCEEDS(cuEventSynchronize)
SUCCEEDS(cuEventDestroy_v2)
SUCCEEDS(cuStreamSynchronize)
SUCCEEDS(cuStreamDestroy_v2)

UNSUPPORTED(cuCtxEnablePeerAccess)
UNSUPPORTED(cuDeviceCanAccessPeer)
UNSUPPORTED(cuEventElapsedTime)
UNSUPPORTED(cuMemAllocManaged)
UNSUPPORTED(cuMemFreeHost)
UNSUPPORTED(cuMemHostAlloc)
UNSUPPORTED(cuMemHostGetDevicePointer_v2)
UNSUPPORTED(cuMemcpy3DAsync_v2)
UNSUPPORTED(cuMemcpyPeerAsync)
UNSUPPORTED(cuMemsetD16Async)
UNSUPPORTED(cuMemsetD32Async)
UNSUPPORTED(cuMemsetD8Async)
UNSUPPORTED(cuStreamWaitValue32_v2)
