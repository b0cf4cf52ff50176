/* Under WSL2 only Windows's driver works, but it asks for its compilers by name, and apt's Linux
 * driver has libraries of those names. A library that is already loaded cannot be shadowed. */
#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

#define WSL_LIBRARIES "/usr/lib/wsl/lib"
#define WSL_STORES "/usr/lib/wsl/drivers"
#define WSL_DRIVER "/libcuda.so.1.1"

/* The compilers may need gpucomp, so it is first. */
static void load_compilers(const char* folder) {
  char pattern[PATH_MAX];
  snprintf(pattern, sizeof pattern, "%s/libnvidia-{gpucomp,nvvm,ptxjitcompiler}*.so*", folder);
  glob_t found;
  if (glob(pattern, GLOB_BRACE, NULL, &found)) return;
  for (size_t i = 0; i < found.gl_pathc; i++) dlopen(found.gl_pathv[i], RTLD_LAZY | RTLD_LOCAL);
  globfree(&found);
}

static int names_the_store(struct dl_phdr_info* library, size_t size, void* name) {
  (void)size;
  const char* path = library->dlpi_name;
  const int found = !strncmp(path, WSL_STORES, strlen(WSL_STORES)) && strstr(path, WSL_DRIVER);
  if (found) snprintf(name, PATH_MAX, "%s", path);
  return found;
}

/* Windows keeps the stores of earlier drivers too. libcuda.so.1 is a small loader, which knows the
 * one in use, and loads the driver from there at its first call. */
static void ask_loader_for_driver(char* path) {
  void* loader = dlopen("libcuda.so.1", RTLD_NOW);
  int (*get_version)(int*) = loader ? dlsym(loader, "cuDriverGetVersion") : NULL;
  int version;
  if (get_version) get_version(&version);
  dl_iterate_phdr(names_the_store, path);
}

static void load_windows_driver(void) {
  /* Docker Desktop and NVIDIA's toolkit give a container the store, but put libcuda elsewhere. */
  dlopen(WSL_LIBRARIES "/libcuda.so.1", RTLD_NOW | RTLD_GLOBAL);

  char driver[PATH_MAX] = "";
  glob_t stores;
  if (!glob(WSL_STORES "/nv*" WSL_DRIVER, 0, NULL, &stores)) {
    if (stores.gl_pathc == 1)
      snprintf(driver, sizeof driver, "%s", stores.gl_pathv[0]);
    else
      ask_loader_for_driver(driver);
    globfree(&stores);
  }
  if (*driver) {
    *strrchr(driver, '/') = '\0';
    load_compilers(driver);
  }
  load_compilers(WSL_LIBRARIES); /* some may be beside the loader instead */
}
