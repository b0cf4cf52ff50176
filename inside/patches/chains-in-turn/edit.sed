/^#include <cmdstan\/return_codes.hpp>/a #include <stanforge/patches/safe_threads.hpp>
/init_threadpool_tbb(num_threads)/i\  num_threads = stanforge::safe_threads(parser, num_threads);
