/* The stub of NVIDIA's driver, for a card of 1 GiB. Other programs hold STUB_TAKEN_MIB of it. */
#define cuMemGetInfo_v2 usual_memory
#include "stub_libcuda.c"
#undef cuMemGetInfo_v2

int cuMemGetInfo_v2(size_t* available, size_t* total) {
  *total = 1UL << 30;
  *available = *total - (atol(getenv("STUB_TAKEN_MIB") ?: "0") << 20);
  return SUCCESS;
}
