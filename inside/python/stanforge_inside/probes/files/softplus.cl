#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// In single precision this would be off by about 1e-7.
__kernel void softplus(__global double* x) {
  size_t i = get_global_id(0);
  x[i] = log1p(exp(x[i]));
}
