// Numbers on which the host and the kernels agree, in the C that OpenCL and C++ share.

// How an argument reaches a kernel.
enum { ONE_VALUE, REALS, INTEGERS };

enum Family { BERNOULLI, BINOMIAL, POISSON, NEGATIVE_BINOMIAL, NORMAL, ORDERED, CATEGORICAL };

// A GLM's sums. The derivatives by beta follow those by the intercepts.
enum { DENSITY, BY_SCALE, BY_INTERCEPT };

// What a GLM's kernel is to write for each row.
enum { GIVE_SLOPES = 1, GIVE_BY_SCALES = 2 };

// The columns that ordered_classes writes, beside the slopes.
enum { CLASS, BY_LOWER, BY_UPPER, CLASS_COLUMNS };

// Up to this many elements, a call stays on the CPU. `explain` reads this line.
enum { HOST_LIMIT = 2048 };

// In a generated kernel: the most elements of a row's own array, and passes of its while loop; and
// how many columns of a wide product are summed at once.
enum { LONGEST = 256, WIDE_BLOCK = 16 };
