# matrix_multiply.hpp. An upper triangle that is wider than tall ends before its diagonal does.
s/? N : wgid + 1$/? N : min(wgid + 1, N)/

# multiply_transpose.hpp. A sum over no columns is zero. (setZero() aborts on PoCL's CUDA device.)
/^#include <stan\/math\/opencl\/matrix_cl.hpp>/a #include <stan/math/opencl/kernel_generator.hpp>
/^  if (A.size() == 0) {/a\    temp = constant(0.0, A.rows(), A.rows());
