// Stands in front of the functions that change the stack or the code behind the hooks' backs. Each
// is weak, and gives way to a definition that is linked into the program.
#include <dlfcn.h>
#include <setjmp.h>
#include <stdlib.h>

#include "probes/native/hooks.h"

// NOLINTBEGIN(bugprone-reserved-identifier)
#define STAND_IN __attribute__((weak, visibility("default")))

// A program that is linked statically has no use for these.
#pragma weak dladdr
#pragma weak dlopen
#pragma weak dlsym

static void *next_definition(const char *name) { return dlsym ? dlsym(RTLD_NEXT, name) : NULL; }

// A C program may have loaded its C++ runtime privately, with a plugin.
static void *find_begin_catch(void *catcher) {
  static const char NAME[] = "__cxa_begin_catch";
  void *found = next_definition(NAME);
  Dl_info library;
  if (found || !dladdr(catcher, &library)) return found;
  void *handle = dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  return handle ? dlsym(handle, NAME) : NULL;
}

STAND_IN void *__cxa_begin_catch(void *exception) {
  static void *(*_Atomic real)(void *);
  if (!real) real = find_begin_catch(__builtin_return_address(0));
  vv_hooks_land((uintptr_t)__builtin_dwarf_cfa(), VV_CAUGHT);
  return real(exception);
}

// The loader may leave a library in place, as it does where nothing can close one.
STAND_IN int dlclose(void *handle) {
  int (*real)(void *) = next_definition("dlclose");
  int result = real ? real(handle) : 0;
  vv_functions_forget();
  return result;
}

#if defined(__GLIBC__) && (defined(__x86_64__) || defined(__aarch64__))

typedef void jump_function(struct __jmp_buf_tag *target, int value);

// What all of them are in glibc's static library.
__attribute__((weak)) jump_function __libc_siglongjmp;

static jump_function *_Atomic real_jump, *_Atomic real_checked_jump;
static uintptr_t pointer_guard;
static bool knows_guard;

// glibc scrambles it with a secret of the process.
static uintptr_t saved_stack_pointer(const struct __jmp_buf_tag *target) {
#ifdef __x86_64__
  uintptr_t saved = target->__jmpbuf[6];
  return (saved >> 17 | saved << 47) ^ pointer_guard;
#else
  return target->__jmpbuf[13] ^ pointer_guard;
#endif
}

static VV_NOINLINE uintptr_t callers_stack_pointer(void) {
  __asm__ volatile("");
  return (uintptr_t)__builtin_dwarf_cfa();
}

// How the stack pointer that a setjmp saves differs from the true one.
static VV_NOINLINE uintptr_t error_of_guard(void) {
  jmp_buf target;
  _setjmp(target);
  return saved_stack_pointer(target) ^ callers_stack_pointer();
}

static void find_jumps(void) {
  jump_function *plain = next_definition("siglongjmp"), *checked = next_definition("__longjmp_chk");
  real_checked_jump = checked ? checked : __libc_siglongjmp;
  real_jump = plain ? plain : __libc_siglongjmp;
}

// The guard that one depth gives must be right at another.
void vv_jumps_init(void) {
  find_jumps();
  pointer_guard = error_of_guard();
  char *volatile deeper = alloca(1000);
  knows_guard = deeper && !error_of_guard();
}

static _Noreturn void jump(jump_function *_Atomic *real, struct __jmp_buf_tag *target, int value) {
  if (!*real) find_jumps();
  if (knows_guard) vv_hooks_land(saved_stack_pointer(target), VV_JUMPED);
  (*real)(target, value);
  abort();
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
STAND_IN void longjmp(jmp_buf target, int value) { jump(&real_jump, target, value); }
STAND_IN void _longjmp(jmp_buf target, int value) { jump(&real_jump, target, value); }
STAND_IN void siglongjmp(sigjmp_buf target, int value) { jump(&real_jump, target, value); }
STAND_IN void __longjmp_chk(jmp_buf target, int value) { jump(&real_checked_jump, target, value); }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

#else

void vv_jumps_init(void) {}

#endif
// NOLINTEND(bugprone-reserved-identifier)
