/^#include <CL\/opencl.hpp>/a #include <stanforge/opencl_errors.hpp>

# opencl_context.hpp. With noexcept, the error would abort the program and not be reported.
/^      cl::Platform::get(&platforms_)/i\      stanforge::require_device(platform_id, device_id);
/& getInstance() noexcept/s/ noexcept//

# check_opencl.hpp
/^inline void check_opencl_error(/a\  stanforge::explain_memory_error(function, e);
