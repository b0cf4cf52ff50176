/* What the .icd file names in place of PoCL. It is linked to PoCL, where the loader finds the
 * entry points, and sets PoCL's variables first, so that nothing needs activation. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cache.h"
#include "seals.h"
#include "settings.h"
#include "windows_driver.h"

__attribute__((constructor)) static void configure_pocl(void) {
  unsetenv("POCL_DEVICES");                   /* can hide our device */
  unsetenv("POCL_EXTRA_BUILD_FLAGS");         /* can swap exact arithmetic for fast */
  unsetenv("POCL_WORK_GROUP_SPECIALIZATION"); /* at 0, some of Stan's kernels come out wrong */
  static const char* const paths[] = {DRIVER_PATHS};
  for (const char* const* each = paths; *each; each += 2) setenv(each[0], each[1], 1);

  /* Without a writable cache PoCL shows no device, or aborts. It does not notice when its
   * kernel library changes, so each runtime has a cache of its own. */
  char name[NAME_MAX], path[PATH_MAX];
  snprintf(name, sizeof name, "kernels%s", strrchr(PREFIX, '/'));
  const char* chosen = getenv("POCL_CACHE_DIR");
  if ((!chosen || !*chosen) && stanforge_cache(name, path)) setenv("POCL_CACHE_DIR", path, 1);
  const char* cache = getenv("POCL_CACHE_DIR");
  if (cache && *cache && !stanforge_seal_kernels(cache))
    fprintf(stderr, "stanforge: %s cannot be checked. If a kernel fails to load, delete it.\n",
            cache);

  if (RUNS_UNDER_WSL && access("/dev/dxg", F_OK) == 0) load_windows_driver();
}
