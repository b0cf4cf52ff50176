/^#include <CL\/opencl.hpp>/a #include <stanforge/patches/matrix_size.hpp>
s/return rows_ \* cols_;/return stanforge::matrix_size(rows_, cols_);/
s/sizeof(T) \* rows_ \* cols_/sizeof(T) * size()/
