/* Part of startup.c. PoCL aborts the process when CUDA refuses a launch, a copy or a wait, as it
 * does once Windows has reset the card. These stand before CUDA's functions and hide the refusal
 * from PoCL. From then on every wait gives an OpenCL error, so that the CPU takes over the run. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>

#pragma comment(lib, "dl")

static atomic_bool is_lost;

/* PoCL does not load CUDA for everyone to see. */
static void* find_next(const char* name) {
  return dlsym(RTLD_NEXT, name) ?: dlsym(dlopen("libcuda.so.1", RTLD_LAZY), name);
}

#define NEXT(name)                                          \
  ({                                                        \
    static _Atomic(void*) next;                             \
    (__typeof__(&name))(next ?: (next = find_next(#name))); \
  })

#define HIDES_REFUSAL(name, parameters, arguments)                                               \
  int name parameters {                                                                          \
    const int status = is_lost ? 0 : NEXT(name) arguments;                                       \
    if (status && !atomic_exchange(&is_lost, 1))                                                 \
      fprintf(stderr,                                                                            \
              "stanforge: the card has failed, so the CPU takes over: %s gave CUDA error %d.\n", \
              #name, status);                                                                    \
    return 0;                                                                                    \
  }

typedef void* Handle;

HIDES_REFUSAL(cuLaunchKernel,
              (Handle kernel, unsigned gx, unsigned gy, unsigned gz, unsigned x, unsigned y,
               unsigned z, unsigned local, Handle stream, void** arguments, void** extra),
              (kernel, gx, gy, gz, x, y, z, local, stream, arguments, extra))
HIDES_REFUSAL(cuMemcpyHtoDAsync_v2, (Handle to, const void* from, size_t bytes, Handle stream),
              (to, from, bytes, stream))
HIDES_REFUSAL(cuMemcpyDtoHAsync_v2, (void* to, Handle from, size_t bytes, Handle stream),
              (to, from, bytes, stream))
HIDES_REFUSAL(cuEventCreate, (Handle * event, unsigned flags), (event, flags))
HIDES_REFUSAL(cuEventRecord, (Handle event, Handle stream), (event, stream))
HIDES_REFUSAL(cuEventSynchronize, (Handle event), (event))
HIDES_REFUSAL(cuStreamWaitEvent, (Handle stream, Handle event, unsigned flags),
              (stream, event, flags))

/* The call is still made, so that PoCL lets go of what is queued. */
#define REPORTS_LOSS(name, parameters, arguments)      \
  cl_int name parameters {                             \
    const cl_int status = NEXT(name) arguments;        \
    return is_lost ? CL_DEVICE_NOT_AVAILABLE : status; \
  }

REPORTS_LOSS(clFinish, (cl_command_queue queue), (queue))
REPORTS_LOSS(clWaitForEvents, (cl_uint count, const cl_event* events), (count, events))
REPORTS_LOSS(clEnqueueReadBuffer,
             (cl_command_queue queue, cl_mem from, cl_bool blocks, size_t offset, size_t bytes,
              void* to, cl_uint count, const cl_event* waits, cl_event* done),
             (queue, from, blocks, offset, bytes, to, count, waits, done))
