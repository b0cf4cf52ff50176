# max_size.hpp
/^#include <cstdint>/i #include <stanforge/empty_on_device.hpp>
/^inline int64_t max_size(/a\  if (stanforge::empty_on_device(x1, xs...)) return 0;

# These four count only the outcomes, and so accept an empty one beside a full parameter.
s/is_n_vector ? math::size(n) : math::size(\([a-z]*\))/max_size(n, \1)/
