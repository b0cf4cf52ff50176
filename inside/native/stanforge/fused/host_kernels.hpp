#pragma once
#include <stanforge/densities/exact.hpp>

// What a sweep needs when it is compiled with the model, and runs on the CPU.
namespace stanforge {

// The row compiler's emit/cpp/ has the functions that take this, and explains the numbers.
struct HostCall {
  int rows, constants, longest;
  const double* known;
  const double* const* values;  // of each input
  double* const* totals;
  const void* const* data;
  const int* most;
  int* report;
  double* tape;
  const long* starts;
};

struct HostKernels {
  void (*survey)(const HostCall&);
  double (*rows)(const HostCall&);
};

// The densities, and what OpenCL has beyond C.
struct HostMaths : Rows {
  static int min(int a, int b) { return std::min(a, b); }
  static int max(int a, int b) { return std::max(a, b); }
  static long as_long(double x) { return __builtin_bit_cast(long, x); }
  static unsigned long as_ulong(double x) { return as_long(x); }
};

}  // namespace stanforge
