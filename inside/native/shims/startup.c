/* Linked into every OpenCL model, so that no inherited variable sends it to another driver. */
#define _GNU_SOURCE
#include <stdlib.h>

#include "settings.h"

#if IS_REPAIRED
#include "lost_card.h"
#endif

__attribute__((constructor(101))) static void use_our_driver(void) {
  static const char* const variables[] = {REDIRECTING_VARIABLES, NULL};
  for (const char* const* each = variables; *each; each++) unsetenv(*each);
}
