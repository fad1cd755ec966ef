// The symbols of the program and its libraries, each read when a function of it is first called.
#pragma once

#include "probes/native/elf_file.h"

typedef struct {
  vv_text name;      // mangled; absent in a stripped file
  vv_text module;    // its file's name, without the folder
  uintptr_t offset;  // its address in that file
  size_t size;       // 0 if unknown
  bool is_from_clang;
} vv_symbol;

// It takes the loader's lock, so call it with no other held. False if no file holds the address.
bool vv_module_at(uintptr_t address, struct dl_phdr_info *loaded);

// One thread at a time may use these two. The texts last until the libraries are forgotten.
vv_symbol vv_module_symbol(const struct dl_phdr_info *loaded, uintptr_t address);
void vv_modules_forget_libraries(void);
