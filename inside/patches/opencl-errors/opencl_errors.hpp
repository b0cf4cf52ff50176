#pragma once
#include <CL/opencl.hpp>
#include <sstream>
#include <stdexcept>
#include <vector>

// These throw std::runtime_error because CmdStan appends an unrelated errno to a system_error.
namespace stanforge {

// Throws unless these ids name a device, and then lists the devices that there are.
inline void require_device(int platform_id, int device_id) {
  cl_uint count = 0, device_count = 0;
  clGetPlatformIDs(0, nullptr, &count);
  std::vector<cl::Platform> platforms;
  if (count > 0) cl::Platform::get(&platforms);

  std::ostringstream found;
  for (size_t p = 0; p < platforms.size(); ++p) {
    std::vector<cl::Device> devices;
    if (clGetDeviceIDs(platforms[p](), CL_DEVICE_TYPE_ALL, 0, nullptr, &device_count) == CL_SUCCESS)
      platforms[p].getDevices(CL_DEVICE_TYPE_ALL, &devices);
    for (size_t d = 0; d < devices.size(); ++d) {
      if (p == size_t(platform_id) && d == size_t(device_id)) return;
      found << "  platform " << p << ", device " << d << ": "
            << devices[d].getInfo<CL_DEVICE_NAME>() << "\n";
    }
  }

  std::ostringstream message;
  message << (count == 0                      ? "CL_PLATFORM_NOT_FOUND_KHR"
              : cl_uint(platform_id) >= count ? "CL_INVALID_PLATFORM"
              : found.str().empty()           ? "CL_DEVICE_NOT_FOUND"
                                              : "CL_INVALID_DEVICE")
          << ": OpenCL platform " << platform_id << ", device " << device_id << " was asked for, ";
  if (found.str().empty()) {
    // PoCL hides a GPU on which it cannot make a context, as happens when the GPU is full.
    message << "but the driver shows no device.\nIf other chains are running, the device may be "
               "out of memory: run fewer at once. If not, run `stanforge verify` to see why.";
  } else {
    message << "but the devices are:\n"
            << found.str() << "Use platform 0, device 0: opencl_ids = c(0, 0) in R.";
  }
  throw std::runtime_error(message.str());
}

// Throws if the error means that memory ran out, and otherwise returns.
inline void explain_memory_error(const char* function, const cl::Error& error) {
  const char* cause;
  switch (error.err()) {
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
      cause = "CL_MEM_OBJECT_ALLOCATION_FAILURE: the OpenCL device is out of memory";
      break;
    case CL_INVALID_BUFFER_SIZE:
      cause = "CL_INVALID_BUFFER_SIZE: the OpenCL device is out of memory for a matrix this large";
      break;
    // NVIDIA's driver gives these two when a full device has no room for another process.
    case CL_OUT_OF_RESOURCES:
      cause = "CL_OUT_OF_RESOURCES: the OpenCL device is probably out of memory";
      break;
    case CL_OUT_OF_HOST_MEMORY:
      cause = "CL_OUT_OF_HOST_MEMORY: the OpenCL driver or its device is out of memory";
      break;
    default:
      return;
  }
  std::ostringstream message;
  message << function << ": " << error.what() << ": " << cause << ".\n"
          << "Each chain keeps its own copy of the data there. Run fewer at once "
             "(parallel_chains = 1), close other programs that use the device, or use less data.";
  throw std::runtime_error(message.str());
}

}  // namespace stanforge
