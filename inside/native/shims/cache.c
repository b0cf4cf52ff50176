/* Finds a cache folder that this user can write to, even with a read-only home or none. */
#define _GNU_SOURCE
#include "cache.h"

#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int make_under(const char* root, const char* middle, const char* name, char* path) {
  if (!root || root[0] != '/' ||
      snprintf(path, PATH_MAX, "%s/%s/%s", root, middle, name) >= PATH_MAX)
    return 0;
  for (char* slash = path; (slash = strchr(slash + 1, '/'));) {
    *slash = '\0';
    mkdir(path, 0700);
    *slash = '/';
  }
  mkdir(path, 0700);
  return access(path, W_OK | X_OK) == 0;
}

int stanforge_cache(const char* name, char path[PATH_MAX]) {
  const char* home = getenv("HOME");
  struct passwd* user;
  if (!home && (user = getpwuid(getuid()))) home = user->pw_dir;
  if (make_under(getenv("XDG_CACHE_HOME"), "stanforge", name, path) ||
      make_under(home, ".cache/stanforge", name, path))
    return 1;

  /* Caches hold code that gets run, so one in /tmp must be ours alone. */
  char shared[64];
  struct stat found;
  snprintf(shared, sizeof shared, "/tmp/stanforge-%u", getuid());
  mkdir(shared, 0700);
  return lstat(shared, &found) == 0 && S_ISDIR(found.st_mode) && found.st_uid == getuid() &&
         (found.st_mode & 077) == 0 && make_under(shared, "cache", name, path);
}
