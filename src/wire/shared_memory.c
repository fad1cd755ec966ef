#include "wire/shared_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

int vv_shared_memory_create(size_t size) {
  int fd = (int)syscall(SYS_memfd_create, "vivace", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  if (fd < 0) return -1;
  if (!ftruncate(fd, (off_t)size) &&
      !fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL)) {
    return fd;
  }
  close(fd);
  return -1;
}

bool vv_shared_memory_map(vv_shared_memory *memory, int fd, size_t page_size) {
  struct stat status;
  if (fstat(fd, &status) || !vv_shared_sizes_fit((size_t)status.st_size, page_size)) return false;
  void *start = mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (start == MAP_FAILED) return false;
  *memory = (vv_shared_memory){start, (size_t)status.st_size, page_size};
  return true;
}

void vv_shared_memory_unmap(vv_shared_memory *memory) {
  if (memory->start) munmap(memory->start, memory->size);
  *memory = (vv_shared_memory){0};
}

// The tries are counted, since the other side could keep the word changing for ever.
void vv_page_free_chunk(const vv_shared_memory *memory, size_t page, uint32_t chunk,
                        size_t chunk_size) {
  memset(vv_page_chunk(memory, page, chunk, chunk_size), 0, sizeof(vv_chunk_header));
  _Atomic uint32_t *word = vv_page_word(memory, page);
  uint32_t present = atomic_load(word);
  for (int tries = 0; tries < 64; tries++) {
    uint32_t freed = present & ~(3u << 2 * chunk);
    if (!(freed & ((1u << VV_PAGE_LAYOUT_SHIFT) - 1))) freed = 0;
    if (atomic_compare_exchange_strong(word, &present, freed)) return;
  }
}
