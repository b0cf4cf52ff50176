/* Stands in for libcuda on a machine with three GPUs, and obeys CUDA_VISIBLE_DEVICES as it does. */
#include <stdio.h>
#include <stdlib.h>

static const char* names[] = {"NVIDIA GeForce RTX 3060", "NVIDIA A100", "NVIDIA A100"};
static int visible[3], count;

int cuInit(unsigned flags) {
  const char* list = getenv("CUDA_VISIBLE_DEVICES");
  for (list = list ? list : "0,1,2"; *list; list++)
    if (*list >= '0' && *list <= '2' && count < 3) visible[count++] = *list - '0';
  return count ? 0 : 100;
}

int cuDeviceGetCount(int* out) { return *out = count, 0; }
int cuDeviceGet(int* out, int index) { return *out = visible[index], 0; }
int cuDeviceGetName(char* out, int size, int device) {
  return snprintf(out, size, "%s", names[device]), 0;
}
