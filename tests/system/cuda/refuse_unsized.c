/* Preload this to refuse a launch that leaves the size of its work-groups to the driver. */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t* offset, const size_t* global, const size_t* local,
                              cl_uint count, const cl_event* waits, cl_event* event) {
  if (!local) return CL_INVALID_WORK_GROUP_SIZE;
  /* pyopencl loads the loader privately, where RTLD_NEXT would not find it. */
  __typeof__(&clEnqueueNDRangeKernel) launch =
      dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), "clEnqueueNDRangeKernel");
  return launch(queue, kernel, dimensions, offset, global, local, count, waits, event);
}
