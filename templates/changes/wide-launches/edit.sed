# CUDA allows 65535 work-groups in a launch's second dimension.

# Reductions already loop over the columns that have no group of their own.
s/int wgs_cols = \((n_cols + wgs_rows - 1) \/ wgs_rows\);/int wgs_cols = std::min(\1, 65535);/
s/return \((arg_cols + wgs_rows - 1) \/ wgs_rows\);/return std::min(\1, 65535);/

# Other kernels are launched on 32768 columns at a time. The queue runs in order.
/enqueueNDRangeKernel(kernel, cl::NullRange,$/,/cl::NullRange, &events, &e);/c\
        for (int first = 0; first < n_cols; first += 32768) {\
          opencl_context.queue().enqueueNDRangeKernel(\
              kernel, cl::NDRange(0, first), cl::NDRange(n_rows, std::min(n_cols - first, 32768)),\
              cl::NullRange, &events, &e);\
        }
