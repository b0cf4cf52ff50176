/* Preload this to save each OpenCL program that is built, in the folder SAVE_TO (a macro).
 * A file's first line is the build options, and the rest is the source.
 * It also refuses a launch that CUDA would. */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* pyopencl loads the loader privately, where RTLD_NEXT would not find it. */
#define REAL(function) ((__typeof__(&function))dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), #function))

/* CUDA's limit, which a CPU device lacks. With no group size given, a driver may choose 1. */
cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint count, const cl_event *waits, cl_event *event) {
  if (dimensions > 1 && global[1] / (local ? local[1] : 1) > 65535) return CL_INVALID_GLOBAL_WORK_SIZE;
  return REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, global, local, count, waits,
                                      event);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
                      void *data) {
  size_t size = 0;
  REAL(clGetProgramInfo)(program, CL_PROGRAM_SOURCE, 0, NULL, &size);
  char *source = calloc(size + 1, 1), path[] = SAVE_TO "/XXXXXX";
  REAL(clGetProgramInfo)(program, CL_PROGRAM_SOURCE, size, source, NULL);
  int file = mkstemp(path);
  dprintf(file, "%s\n%s", options ? options : "", source);
  close(file);
  free(source);
  return REAL(clBuildProgram)(program, count, devices, options, notify, data);
}
