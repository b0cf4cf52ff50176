/^#include <stan\/math\/opencl\/\(opencl_context\|matrix_cl_view\).hpp>/a #include <stanforge/patches/launch_sizes.hpp>

# Reductions already loop over the columns that have no group of their own.
s/int wgs_cols = \((n_cols + wgs_rows - 1) \/ wgs_rows\);/int wgs_cols = std::min<int>(\1, stanforge::MOST_COLUMN_GROUPS);/
s/return \((arg_cols + wgs_rows - 1) \/ wgs_rows\);/return std::min<int>(\1, stanforge::MOST_COLUMN_GROUPS);/

# The kernel generator's other kernels.
/enqueueNDRangeKernel(kernel, cl::NullRange,$/,/cl::NullRange, &events, &e);/c\
        stanforge::launch_in_tiles(opencl_context.queue(), kernel, n_rows, n_cols, &events, &e);

# kernel_cl.hpp, for kernels that are written by hand.
s/^\( *\)global_thread_size);/\1global_thread_size,\n\1stanforge::dividing_group(opencl_context.queue(), global_thread_size));/
