/* An OpenCL driver for a GPU that we do not have. MISBEHAVIOUR is a statement, run at one PLACE. */
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

enum { NOWHERE, LOADING, COUNTING_DEVICES, DRIVER_VERSION };
#define AT(place)       \
  if (PLACE == place) { \
    MISBEHAVIOUR;       \
  }
#define TEXT(value) return answer(value, sizeof value, size, out, used)
#define NUMBER(type, value) return answer(&(type){value}, sizeof(type), size, out, used)

static void* dispatch[256];
static void **platform = dispatch, **device = dispatch;

static int answer(const void* value, size_t length, size_t size, void* out, size_t* used) {
  if (out) memcpy(out, value, length < size ? length : size);
  if (used) *used = length;
  return 0;
}

static int platform_info(void* self, unsigned query, size_t size, void* out, size_t* used) {
  if (query == 0x0901) TEXT("OpenCL 1.2 mock");
  if (query == 0x0904) TEXT("cl_khr_icd");
  TEXT("Mock");
}

static int device_ids(void* self, uint64_t type, unsigned room, void** out, unsigned* count) {
  AT(COUNTING_DEVICES)
  if (!(type & 4)) return -1;
  if (out) *out = &device;
  if (count) *count = 1;
  return 0;
}

static int device_info(void* self, unsigned query, size_t size, void* out, size_t* used) {
  switch (query) {
    case 0x1000:
      NUMBER(uint64_t, 4);
    case 0x1002:
      NUMBER(unsigned, 28);
    case 0x1004:
      NUMBER(size_t, 256);
    case 0x1005:
      return answer((size_t[]){256, 256, 64}, 3 * sizeof(size_t), size, out, used);
    case 0x101F:
      NUMBER(uint64_t, 12ULL << 30);
    case 0x1027:
    case 0x1028:
      NUMBER(unsigned, 1);
    case 0x1035:
      NUMBER(unsigned, 0);
    case 0x102B:
      TEXT("Mock GPU");
    case 0x102D:
      AT(DRIVER_VERSION) TEXT("1.0");
    case 0x102F:
      TEXT("OpenCL 1.2 mock");
    case 0x1030:
      TEXT("cl_khr_fp64");
    case 0x103D:
      TEXT("OpenCL C 1.2");
    default:
      return -30;
  }
}

static int platform_ids(unsigned room, void** out, unsigned* count) {
  AT(LOADING)
  dispatch[1] = platform_info;
  dispatch[2] = device_ids;
  dispatch[3] = device_info;
  if (out) *out = &platform;
  if (count) *count = 1;
  return 0;
}

void* clGetExtensionFunctionAddress(const char* name) {
  if (!strcmp(name, "clIcdGetPlatformIDsKHR")) return platform_ids;
  return strcmp(name, "clGetPlatformInfo") ? NULL : platform_info;
}
