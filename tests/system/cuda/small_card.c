/* The stub of NVIDIA's driver, for a card of 1 GiB. */
#define cuMemGetInfo_v2 usual_memory
#include "stub_libcuda.c"
#undef cuMemGetInfo_v2

int cuMemGetInfo_v2(size_t* available, size_t* total) {
  *available = *total = 1UL << 30;
  return SUCCESS;
}
