// opencl.py fills in a GIVE for each function, which writes one row of the results.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define GIVE(value) results[count * row++ + point] = value

kernel void functions(global const double* arguments, global double* results) {
  const size_t point = get_global_id(0), count = get_global_size(0);
  const double x = arguments[point], y = arguments[count + point], z = arguments[2 * count + point];
  int row = 0;
  $calls
}
