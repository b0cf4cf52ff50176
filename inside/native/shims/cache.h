#pragma once
#include <limits.h>

/* Makes this user's cache folder called `name` and writes its path. Returns 0 if it cannot. */
int stanforge_cache(const char* name, char path[PATH_MAX]);
