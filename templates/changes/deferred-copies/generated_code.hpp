// The makefile includes this just before stanc's C++, and so after any header of the user's.
#define to_matrix_cl deferred_to_matrix_cl
