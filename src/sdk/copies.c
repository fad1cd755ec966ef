// Finds the copy of the SDK that serves the process. Each leaves an ELF note that leads to its
// `vv_copy`, which works whatever symbols its library exports and however it was loaded.
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <string.h>

#include "base/hash.h"
#include "sdk/entry.h"

// Older C libraries keep these in libdl, which a program that loads libraries has linked.
#pragma weak dlopen
#pragma weak dladdr

#define NOTE_OWNER "Vivace"

enum { NOTE_TYPE = 1 };

typedef struct {
  _Atomic bool serves;
  vv_sdk_calls calls;
} sdk_copy;

#define VV_OWN_CALL(name) vv_##name,
__attribute__((used, visibility("hidden"))) sdk_copy vv_copy = {
    false, {sizeof(vv_sdk_calls), VV_FORWARDED(VV_OWN_CALL)}};

__asm__(
    ".pushsection .note.vivace, \"a\", %note\n"
    ".balign 4\n"
    ".long 7, 4, 1\n"
    ".asciz \"" NOTE_OWNER
    "\"\n"
    ".balign 4\n"
    ".long vv_copy - .\n"
    ".popsection");

static pthread_once_t copy_chosen = PTHREAD_ONCE_INIT;
static sdk_copy *_Atomic serving_copy;

static size_t padded_to(size_t size, size_t alignment) {
  return (size + alignment - 1) / alignment * alignment;
}

static sdk_copy *copy_in_notes(const char *at, const char *end, size_t alignment) {
  for (ElfW(Nhdr) note; end - at >= (ptrdiff_t)sizeof note;) {
    memcpy(&note, at, sizeof note);
    const char *value = at + padded_to(sizeof note + note.n_namesz, alignment);
    if (note.n_type == NOTE_TYPE && note.n_namesz == sizeof NOTE_OWNER && end - value >= 4 &&
        !strcmp(at + sizeof note, NOTE_OWNER)) {
      return (sdk_copy *)(value + (int32_t)vv_load32(value));
    }
    at = value + padded_to(note.n_descsz, alignment);
  }
  return NULL;
}

static int look_in_object(struct dl_phdr_info *object, size_t size, void *found) {
  (void)size;
  for (int i = 0; i < object->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
    if (segment->p_type != PT_NOTE) continue;
    const char *start = (const char *)(object->dlpi_addr + segment->p_vaddr);
    sdk_copy *copy = copy_in_notes(start, start + segment->p_memsz, segment->p_align == 8 ? 8 : 4);
    if (copy && atomic_load(&copy->serves) && copy->calls.size >= sizeof(vv_sdk_calls)) {
      *(sdk_copy **)found = copy;
      return 1;
    }
  }
  return 0;
}

// Its threads, handlers and callers would not survive its library being unloaded.
void vv_stay_loaded(void) {
  Dl_info library;
  if (dlopen && dladdr && dladdr(&vv_copy, &library) && library.dli_fname) {
    dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  }
}

static void choose_copy(void) {
  int saved_errno = errno;
  sdk_copy *copy = &vv_copy;
  dl_iterate_phdr(look_in_object, &copy);
  if (copy == &vv_copy) {
    vv_stay_loaded();
    vv_sdk_set_up();
    atomic_store(&copy->serves, true);
  }
  atomic_store(&serving_copy, copy);
  errno = saved_errno;
}

const vv_sdk_calls *vv_other_copy(void) {
  if (VV_UNLIKELY(!atomic_load(&serving_copy))) pthread_once(&copy_chosen, choose_copy);
  const sdk_copy *copy = atomic_load(&serving_copy);
  return copy == &vv_copy ? NULL : &copy->calls;
}
