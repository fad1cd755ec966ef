#include "probes/native/elf_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "probes/native/pages.h"

enum { OWN_CLASS = sizeof(void *) == 8 ? ELFCLASS64 : ELFCLASS32 };

vv_text vv_elf_open(const char *path) {
  struct stat status;
  int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (fd < 0) return (vv_text){0};
  bool has_header = !fstat(fd, &status) && status.st_size >= (off_t)sizeof(ElfW(Ehdr));
  void *bytes = has_header ? mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;
  close(fd);
  if (bytes == MAP_FAILED) return (vv_text){0};
  vv_text file = {bytes, status.st_size};
  if (vv_text_starts(file, ELFMAG) && file.data[EI_CLASS] == OWN_CLASS) return file;
  vv_elf_close(file);
  return (vv_text){0};
}

void vv_elf_close(vv_text file) {
  if (file.data) munmap((void *)file.data, file.size);
}

// Absent if any of the range is outside the file.
static vv_text elf_range(vv_text file, uint64_t offset, uint64_t size) {
  bool is_inside = file.data && offset <= file.size && size <= file.size - offset;
  return is_inside ? (vv_text){file.data + offset, size} : (vv_text){0};
}

static vv_text string_at(vv_text strings, size_t offset) {
  if (offset >= strings.size) return (vv_text){0};
  return (vv_text){strings.data + offset, strnlen(strings.data + offset, strings.size - offset)};
}

static vv_text contents_of(vv_text file, const ElfW(Shdr) * section) {
  if (section->sh_type == SHT_NOBITS) return (vv_text){0};
  return elf_range(file, section->sh_offset, section->sh_size);
}

vv_text vv_elf_section(vv_text file, const char *name) {
  const ElfW(Ehdr) *header = (const void *)file.data;
  if (!header || header->e_shstrndx >= header->e_shnum || header->e_shoff % sizeof(size_t)) {
    return (vv_text){0};
  }
  const ElfW(Shdr) *sections =
      (const void *)elf_range(file, header->e_shoff, header->e_shnum * sizeof *sections).data;
  for (size_t i = 0; sections && i < header->e_shnum; i++) {
    vv_text names = contents_of(file, &sections[header->e_shstrndx]);
    if (vv_text_is(string_at(names, sections[i].sh_name), name)) {
      return contents_of(file, &sections[i]);
    }
  }
  return (vv_text){0};
}

// The notes hold the build id.
bool vv_elf_is_image_of(vv_text file, const struct dl_phdr_info *loaded) {
  if (!file.data) return false;
  const ElfW(Ehdr) *header = (const void *)file.data;
  vv_text segments = {(const char *)loaded->dlpi_phdr, loaded->dlpi_phnum * sizeof(ElfW(Phdr))};
  bool is_same = vv_text_equal(segments, elf_range(file, header->e_phoff, segments.size));
  for (size_t i = 0; is_same && i < loaded->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &loaded->dlpi_phdr[i];
    if (segment->p_type != PT_NOTE) continue;
    vv_text notes = {(const char *)(loaded->dlpi_addr + segment->p_vaddr), segment->p_filesz};
    is_same = vv_text_equal(notes, elf_range(file, segment->p_offset, notes.size));
  }
  return is_same;
}

static uint32_t *slot_for(const vv_symbols *table, uintptr_t address) {
  size_t mask = table->capacity - 1, at = vv_hash_pair(address, 0) & mask;
  while (table->slots[at] && table->symbols[table->slots[at]].st_value != address) {
    at = (at + 1) & mask;
  }
  return &table->slots[at];
}

bool vv_symbols_open(vv_symbols *table, vv_text file, const char *section, const char *names) {
  vv_text bytes = vv_elf_section(file, section);
  size_t count = bytes.size / sizeof(ElfW(Sym)), capacity = 16;
  if (!count || count > UINT32_MAX || (uintptr_t)bytes.data % sizeof(size_t)) return false;
  while (capacity < 2 * count) capacity *= 2;
  uint32_t *slots = vv_native_map(capacity * sizeof *slots);
  if (!slots) return false;
  *table = (vv_symbols){(const void *)bytes.data, vv_elf_section(file, names), slots, capacity};
  for (uint32_t i = 1; i < count; i++) {
    const ElfW(Sym) *symbol = &table->symbols[i];
    if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || !symbol->st_value) continue;
    // Of several names for one function, an exported one is the one that its users know.
    uint32_t *slot = slot_for(table, symbol->st_value);
    if (!*slot || ELF64_ST_BIND(table->symbols[*slot].st_info) != STB_GLOBAL) *slot = i;
  }
  return true;
}

void vv_symbols_close(vv_symbols *table) {
  if (table->slots) munmap(table->slots, table->capacity * sizeof *table->slots);
}

vv_text vv_symbols_find(const vv_symbols *table, uintptr_t address, size_t *size) {
  uint32_t index = table->slots ? *slot_for(table, address) : 0;
  if (!index) return (vv_text){0};
  *size = table->symbols[index].st_size;
  return string_at(table->names, table->symbols[index].st_name);
}
