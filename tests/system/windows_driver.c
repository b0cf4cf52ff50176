/* Stands in for a library of RELEASE of NVIDIA's driver for WSL2. With STORE it is libcuda, which
 * loads its compilers by name, and dies if one is of another release. */
const int release = RELEASE;

#ifdef STORE
#define cuInit stub_init
#define cuDriverGetVersion stub_get_version
#include "cuda/stub_libcuda.c"
#undef cuInit
#undef cuDriverGetVersion

#include <dlfcn.h>
#include <signal.h>

int cuDriverGetVersion(int* version) {
  dlopen(STORE "/libcuda.so.1.1", RTLD_NOW);
  return stub_get_version(version);
}

int cuInit() {
  const char* names[] = {"libnvidia-gpucomp.so", "libnvidia-nvvm.so.4",
                         "libnvidia-ptxjitcompiler.so.1"};
  for (int i = 0; i < 3; i++) {
    const int* theirs = dlsym(dlopen(names[i], RTLD_NOW), "release");
    if (*theirs != RELEASE) raise(SIGKILL);
  }
  return stub_init();
}
#endif
