// Numbers on which the host and the kernels agree, in the C that OpenCL and C++ share.

// How many columns of a wide product are summed at once.
enum { WIDE_BLOCK = 16 };

// How many rows keep their terms side by side, for one draw after another.
enum { TILE = 16 };

// How many sums a work-group adds up at once.
enum { BATCH = 8 };
