/* PoCL trusts any file that it finds in its kernel cache, so a damaged one fails every run.
 *
 * PoCL publishes each file with rename() and looks for it with access(). These two calls of
 * PoCL's, and nobody else's, come here. Publishing first leaves a seal: an empty file whose name
 * holds the checksum. A file with no seal for its content is reported missing, and PoCL replaces
 * it. Nothing is deleted or locked, so any number of chains can do this at once. */
#define _GNU_SOURCE
#include "seals.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static char* folder;

static int holds_code(const char* path) {
  const char* suffix = strrchr(path, '.');
  const size_t length = strlen(folder);
  return suffix && strncmp(path, folder, length) == 0 && path[length] == '/' &&
         (!strcmp(suffix, ".so") || !strcmp(suffix, ".bc") || !strcmp(suffix, ".ptx"));
}

/* The name of the seal that `path` needs when it has the content of `file`. Free it. */
static char* seal_name(const char* path, const char* file) {
  FILE* stream = fopen(file, "re");
  if (!stream) return NULL;
  uint64_t sum = 0xcbf29ce484222325; /* FNV-1a */
  for (int byte; (byte = getc_unlocked(stream)) != EOF;) sum = (sum ^ byte) * 0x100000001b3;
  fclose(stream);
  char* name;
  return asprintf(&name, "%s.%016" PRIx64 ".seal", path, sum) < 0 ? NULL : name;
}

static int seal_and_rename(const char* from, const char* to) {
  char* seal = holds_code(to) ? seal_name(to, from) : NULL;
  FILE* made = seal ? fopen(seal, "we") : NULL;
  if (made) fclose(made);
  free(seal);
  return rename(from, to);
}

static int access_if_sealed(const char* path, int mode) {
  if (!holds_code(path)) return access(path, mode);
  char* seal = seal_name(path, path);
  const int sealed = seal && access(seal, F_OK) == 0;
  free(seal);
  if (sealed) return access(path, mode);
  errno = ENOENT;
  return -1;
}

static uintptr_t entry(const struct link_map* library, ElfW(Sxword) tag) {
  for (const ElfW(Dyn)* each = library->l_ld; each->d_tag != DT_NULL; each++)
    if (each->d_tag == tag) return each->d_un.d_val;
  return 0;
}

/* Where the library keeps the address of a function that it imports. */
static void** slot(const struct link_map* library, const char* name) {
  const ElfW(Sym)* symbols = (void*)entry(library, DT_SYMTAB);
  const char* names = (void*)entry(library, DT_STRTAB);
  const ElfW(Sxword) tables[][2] = {{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}};
  for (int t = 0; t < 2; t++) {
    const ElfW(Rela)* table = (void*)entry(library, tables[t][0]);
    const size_t count = entry(library, tables[t][1]) / sizeof *table;
    for (size_t i = 0; i < count; i++)
      if (strcmp(names + symbols[ELF64_R_SYM(table[i].r_info)].st_name, name) == 0)
        return (void**)(library->l_addr + table[i].r_offset);
  }
  return NULL;
}

static int redirect(void** where, void* to) {
  const uintptr_t page = sysconf(_SC_PAGESIZE);
  if (!where || mprotect((void*)((uintptr_t)where & -page), page, PROT_READ | PROT_WRITE)) return 0;
  *where = to;
  return 1;
}

/* Declared for its address alone, which leads to PoCL's library. */
int pocl_exists(const char* path);

int stanforge_seal_kernels(const char* cache) {
  Dl_info found;
  struct link_map* pocl;
  /* A definition of access() here would lose to the C library's, which is loaded first. */
  return (folder = strdup(cache)) && dladdr1(pocl_exists, &found, (void**)&pocl, RTLD_DL_LINKMAP) &&
         redirect(slot(pocl, "rename"), seal_and_rename) &&
         redirect(slot(pocl, "access"), access_if_sealed);
}
