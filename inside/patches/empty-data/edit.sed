/^#include <cstdint>/i #include <stanforge/patches/empty_on_device.hpp>
/^inline int64_t max_size(/a\  if (stanforge::empty_on_device(x1, xs...)) return 0;
