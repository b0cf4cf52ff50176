/^#include <CL\/opencl.hpp>/a #include <stanforge/patches/opencl_errors.hpp>

# opencl_context.hpp. Its accessors start OpenCL, and with noexcept an error there aborts.
/^      cl::Platform::get(&platforms_)/i\      stanforge::require_device(platform_id, device_id);
s/() noexcept {/() {/

# check_opencl.hpp
/^inline void check_opencl_error(/a\  stanforge::explain_memory_error(function, e);
