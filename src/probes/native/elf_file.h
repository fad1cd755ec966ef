// An ELF file of this machine's kind, mapped into memory. Every read is checked against its size.
#pragma once

#include <link.h>

#include "base/text.h"

// Absent if the file is missing, or is not such a file.
vv_text vv_elf_open(const char *path);
void vv_elf_close(vv_text file);

// The contents of a section; absent if there is none of that name.
vv_text vv_elf_section(vv_text file, const char *name);

// Whether the file is the one that was loaded, and not a later build at the same path.
bool vv_elf_is_image_of(vv_text file, const struct dl_phdr_info *loaded);

// A table of symbols, with its functions indexed by address. All zeros is an empty one.
typedef struct {
  const ElfW(Sym) * symbols;
  vv_text names;
  uint32_t *slots;  // a symbol's index, or 0
  size_t capacity;
} vv_symbols;

// False if the file has no such table.
bool vv_symbols_open(vv_symbols *table, vv_text file, const char *section, const char *names);
void vv_symbols_close(vv_symbols *table);

// The name of the function that starts at the address, or absent; and its size.
vv_text vv_symbols_find(const vv_symbols *table, uintptr_t address, size_t *size);
