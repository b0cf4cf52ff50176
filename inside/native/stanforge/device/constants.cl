// Numbers on which the host and the kernels agree, in the C that OpenCL and C++ share.

// Up to this many rows, a statement stays on the CPU.
enum { HOST_LIMIT = 2048 };

// In a generated kernel: the most elements of a row's own array, and passes of its while loop; and
// how many columns of a wide product are summed at once.
enum { LONGEST = 256, WIDE_BLOCK = 16 };
