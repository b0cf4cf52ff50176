/* Preloaded into a model's program. One that has the argument $DISOWN writes all its results, and
 * then fails as a late self-check does. One that has $LINGER leaves that file if it is not ended.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int disowns;

static int is_named(const char* word, const char* variable) {
  return getenv(variable) && !strcmp(word, getenv(variable));
}

__attribute__((constructor)) static void start(int count, char** words) {
  for (int i = 1; i < count; i++) {
    disowns |= is_named(words[i], "DISOWN");
    if (is_named(words[i], "LINGER")) {
      sleep(120);
      fclose(fopen(getenv("LINGERED"), "w"));
    }
  }
}

__attribute__((destructor)) static void end(void) {
  if (!disowns) return;
  if (!getenv("WITHOUT_A_WORD"))
    fputs("stanforge: the results of this run cannot be trusted: a cause.\nA remedy.\n", stderr);
  _exit(70);
}
