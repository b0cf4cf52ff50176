# matrix_cl.hpp
/^#include <CL\/opencl.hpp>/a #include <stanforge/patches/buffer_pool.hpp>
s/cl::Buffer\b/stanforge::Buffer/g

# opencl_context.hpp. In order, a buffer's next user cannot overtake its last.
s/if (device_properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)/if (false)/
