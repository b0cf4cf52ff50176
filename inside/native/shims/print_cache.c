/* Usage: print-cache NAME. Gives make the same cache folder that the driver uses. */
#include <stdio.h>

#include "cache.h"

int main(int argc, char** argv) {
  char path[PATH_MAX];
  if (argc == 2 && stanforge_cache(argv[1], path)) return puts(path) == EOF;
  fputs("No cache folder can be written. Set XDG_CACHE_HOME to a folder of your own.\n", stderr);
  return 1;
}
