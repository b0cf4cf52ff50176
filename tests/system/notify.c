/* Preloaded into a model's program, which then gives a notice as it starts and another as it ends.
 * It does not go on until someone has seen a first notice, and made the file $SEEN.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int is_a_run;

__attribute__((constructor)) static void start(int count, char** words) {
  for (int i = 1; i < count; i++) is_a_run |= !strcmp(words[i], "output");
  if (!is_a_run) return;
  fprintf(stderr, "stanforge: early, in process %d.\n", getpid());
  for (int tenths = 0; access(getenv("SEEN"), F_OK); tenths++) {
    if (tenths == 300) _exit(1);
    usleep(100000);
  }
}

__attribute__((destructor)) static void end(void) {
  if (is_a_run) fputs("stanforge: late.\n", stderr);
}
