/* Preloaded, it makes PoCL's CPU device pass for NVIDIA's own driver, with buffers in the host's
 * memory. The library then takes a kernel's numbers as they arrive, and does not wait. */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <string.h>

#define NEXT(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t room, void* out,
                         size_t* size) {
  const cl_int status = NEXT(clGetPlatformInfo)(platform, name, room, out, size);
  if (!status && out && name == CL_PLATFORM_NAME) strncpy(out, "NVIDIA CUDA", room);
  return status;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t room, void* out,
                       size_t* size) {
  const cl_int status = NEXT(clGetDeviceInfo)(device, name, room, out, size);
  if (!status && out && name == CL_DEVICE_VENDOR_ID) *(cl_uint*)out = 0x10DE;
  return status;
}

static cl_mem create(cl_context context, cl_mem_flags flags, cl_bitfield, size_t bytes, void* host,
                     cl_int* status) {
  return NEXT(clCreateBuffer)(context, flags | CL_MEM_ALLOC_HOST_PTR, bytes, host, status);
}

void* clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char* name) {
  return strcmp(name, "clCreateBufferNV")
             ? NEXT(clGetExtensionFunctionAddressForPlatform)(platform, name)
             : (void*)create;
}
