#include "probes/native/modules.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "probes/native/pages.h"

enum { BUILD_ID_OFFSET = 16, LONGEST_BUILD_ID = 64 };

typedef struct module {
  struct module *next;
  const ElfW(Phdr) * segments;  // in memory, which tells it from all others that are loaded
  vv_text file, debug_file;
  vv_symbols symbols;
  bool is_program, is_from_clang;
  char path[PATH_MAX];
} module;

static module *modules;

typedef struct {
  uintptr_t address;
  struct dl_phdr_info *found;
} search;

static int look_in_module(struct dl_phdr_info *loaded, size_t size, void *context) {
  (void)size;
  const search *wanted = context;
  for (size_t i = 0; i < loaded->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &loaded->dlpi_phdr[i];
    uintptr_t offset = wanted->address - loaded->dlpi_addr - segment->p_vaddr;
    if (segment->p_type != PT_LOAD || offset >= segment->p_memsz) continue;
    *wanted->found = *loaded;
    return 1;
  }
  return 0;
}

bool vv_module_at(uintptr_t address, struct dl_phdr_info *loaded) {
  return dl_iterate_phdr(look_in_module, &(search){address, loaded});
}

static bool try_file(module *self, const char *path, const struct dl_phdr_info *loaded) {
  vv_text file = vv_elf_open(path);
  if (!vv_elf_is_image_of(file, loaded)) {
    vv_elf_close(file);
    return false;
  }
  self->file = file;
  return true;
}

static void follow_link(module *self, const char *link) {
  ssize_t size = readlink(link, self->path, sizeof self->path - 1);
  if (size > 0) self->path[size] = '\0';
}

// The loader's name for a library may be relative to a folder that the program has left.
static void ask_kernel_for_path(module *self, const struct dl_phdr_info *loaded) {
  const ElfW(Phdr) *first = loaded->dlpi_phdr;
  while (first->p_type != PT_LOAD) first++;
  size_t page = (size_t)getpagesize(), start = loaded->dlpi_addr + first->p_vaddr;
  char link[64];
  snprintf(link, sizeof link, "/proc/self/map_files/%zx-%zx", start / page * page,
           (start + first->p_filesz + page - 1) / page * page);
  follow_link(self, link);
}

static void open_file(module *self, const struct dl_phdr_info *loaded) {
  static const char PROGRAM[] = "/proc/self/exe";
  self->is_program = !loaded->dlpi_name || !*loaded->dlpi_name;
  const char *path = self->is_program ? PROGRAM : loaded->dlpi_name;
  snprintf(self->path, sizeof self->path, "%s", path);
  if (self->is_program) follow_link(self, PROGRAM);
  if (try_file(self, path, loaded)) return;
  ask_kernel_for_path(self, loaded);
  try_file(self, self->path, loaded);
}

static vv_text file_name_of(const module *self) {
  const char *slash = strrchr(self->path, '/');
  return vv_text_of(slash ? slash + 1 : self->path);
}

static vv_text build_id_note(vv_text file) { return vv_elf_section(file, ".note.gnu.build-id"); }

static bool try_debug_file(module *self, const char *path) {
  vv_text file = vv_elf_open(path);
  if (vv_text_equal(build_id_note(file), build_id_note(self->file)) &&
      vv_symbols_open(&self->symbols, file, ".symtab", ".strtab")) {
    self->debug_file = file;
    return true;
  }
  vv_elf_close(file);
  return false;
}

// Looks where debuggers do. Only a build id shows that the file belongs to this build.
static bool open_debug_file(module *self) {
  vv_text note = build_id_note(self->file), link = vv_elf_section(self->file, ".gnu_debuglink");
  if (note.size <= BUILD_ID_OFFSET || note.size > BUILD_ID_OFFSET + LONGEST_BUILD_ID) return false;
  char path[PATH_MAX], *end = stpcpy(path, "/usr/lib/debug/.build-id/");
  for (size_t i = BUILD_ID_OFFSET; i < note.size; i++) {
    end += sprintf(end, i == BUILD_ID_OFFSET ? "%02x/" : "%02x", (uint8_t)note.data[i]);
  }
  memcpy(end, ".debug", sizeof ".debug");
  if (try_debug_file(self, path)) return true;
  vv_text folder = vv_text_between(self->path, file_name_of(self).data);
  if (!link.size) return false;
  snprintf(path, sizeof path, "%.*s%.*s", VV_TEXT_ARGS(folder), VV_TEXT_ARGS(link));
  return try_debug_file(self, path);
}

static module *open_module(const struct dl_phdr_info *loaded) {
  module *self = vv_native_map(sizeof *self);
  if (!self) return NULL;
  open_file(self, loaded);
  if (!vv_symbols_open(&self->symbols, self->file, ".symtab", ".strtab") &&
      !open_debug_file(self)) {
    vv_symbols_open(&self->symbols, self->file, ".dynsym", ".dynstr");
  }
  vv_text compilers = vv_elf_section(self->file, ".comment");
  self->is_from_clang = !compilers.size || vv_text_find(compilers, "clang");
  self->segments = loaded->dlpi_phdr;
  self->next = modules;
  // Linked in last, so that a fork finds the list whole.
  __atomic_store_n(&modules, self, __ATOMIC_RELEASE);
  return self;
}

vv_symbol vv_module_symbol(const struct dl_phdr_info *loaded, uintptr_t address) {
  const module *self = modules;
  while (self && self->segments != loaded->dlpi_phdr) self = self->next;
  vv_symbol symbol = {.module = vv_text_of("?"), .offset = address - loaded->dlpi_addr};
  if (!self && !(self = open_module(loaded))) return symbol;
  symbol.name = vv_symbols_find(&self->symbols, symbol.offset, &symbol.size);
  symbol.module = file_name_of(self);
  symbol.is_from_clang = self->is_from_clang;
  return symbol;
}

void vv_modules_forget_libraries(void) {
  for (module **link = &modules, *self; (self = *link);) {
    if (self->is_program) {
      link = &self->next;
      continue;
    }
    *link = self->next;
    vv_symbols_close(&self->symbols);
    vv_elf_close(self->file);
    vv_elf_close(self->debug_file);
    munmap(self, sizeof *self);
  }
}
