// To be precompiled. Like each of Stan's kernels, these globals copy their source as they start.
#include <stan/math/opencl/kernels/helpers.hpp>

const std::string indexing = stan::math::opencl_kernels::indexing_helpers;
const std::string thread_block = stan::math::opencl_kernels::thread_block_helpers;
