#include "probes/native/functions.h"

#include <errno.h>
#include <libiberty/demangle.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>

#include "probes/native/modules.h"
#include "probes/native/pages.h"
#include "sdk/process.h"

enum {
  LONGEST_SYMBOL = 16 << 10,
  LONGEST_NAME = 2 << 10,
  // The demangler takes 72 bytes for each of a symbol, and more as it recurses.
  SPARE_STACK_SIZE = 16 << 20,
  TABLE_SIZE = VV_FUNCTION_SLOTS * sizeof(vv_function_slot),
};

vv_function_slot *vv_function_slots;

static VV_THREAD_LOCAL bool is_inside;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

// Under the lock.
static struct {
  const vv_category *category;
  const vv_rules *rules;
  size_t count;
  char *spare_stack;
  char symbol[LONGEST_SYMBOL];
  char name[LONGEST_NAME + 32];
  size_t name_size;
  bool name_is_cut;
} naming;

bool vv_functions_init(const vv_category *category, const vv_rules *rules) {
  naming.category = category;
  naming.rules = rules;
  naming.spare_stack = vv_native_map(SPARE_STACK_SIZE);
  vv_function_slots = vv_native_map(TABLE_SIZE);
  if (vv_function_slots) madvise(vv_function_slots, TABLE_SIZE, MADV_NOHUGEPAGE);
  return naming.spare_stack && vv_function_slots;
}

void vv_functions_after_fork(void) { pthread_mutex_init(&lock, NULL); }

static void add_to_name(const char *text, size_t size, void *context) {
  (void)context;
  size_t room = LONGEST_NAME - naming.name_size;
  naming.name_is_cut |= size > room;
  memcpy(naming.name + naming.name_size, text, VV_MIN(size, room));
  naming.name_size += VV_MIN(size, room);
}

// A tag such as [abi:cxx11] would stand between a name and the boundary that rules look for.
static void remove_abi_tags(void) {
  char *end = naming.name + naming.name_size;
  for (char *tag = naming.name, *close;
       (tag = memmem(tag, end - tag, "[abi:", 5)) && (close = memchr(tag, ']', end - tag));) {
    memmove(tag, close + 1, end - close - 1);
    end -= close + 1 - tag;
  }
  naming.name_size = end - naming.name;
}

static void spell_symbol(vv_text symbol) {
  // Compilers add suffixes such as .lto_priv.0, and linkers versions.
  symbol = vv_text_split(&symbol, '.');
  symbol = vv_text_split(&symbol, '@');
  snprintf(naming.symbol, sizeof naming.symbol, "%.*s", VV_TEXT_ARGS(symbol));
  int options = DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP | DMGL_NO_RECURSE_LIMIT;
  naming.name_size = naming.name_is_cut = 0;
  if (!cplus_demangle_v3_callback(naming.symbol, options, add_to_name, NULL)) {
    naming.name_size = naming.name_is_cut = 0;
    add_to_name(symbol.data, symbol.size, NULL);
  }
  remove_abi_tags();
  naming.name_size = vv_close_up_commas(naming.name, naming.name_size);
  naming.name[naming.name_size] = '\0';
  if (!naming.name_is_cut) return;
  uint32_t hash = 0;
  for (size_t i = 0; i < symbol.size; i++) hash = hash * 31 + (uint8_t)symbol.data[i];
  sprintf(naming.name + naming.name_size, "...~%08x", hash);
}

static void remember(uintptr_t address, vv_function function) {
  if (naming.count == VV_FUNCTION_SLOTS / 2) return;
  size_t at = vv_function_home(address);
  for (; vv_function_slots[at].address; at = (at + 1) % VV_FUNCTION_SLOTS) {
    if (vv_function_slots[at].address == address) return;
  }
  __atomic_store(&vv_function_slots[at].function, &function, __ATOMIC_RELAXED);
  __atomic_store_n(&vv_function_slots[at].address, address, __ATOMIC_RELEASE);
  naming.count++;
}

typedef struct {
  uintptr_t address;
  bool has_module;
  struct dl_phdr_info module;
  vv_function function;
} question;

static void answer(question *asked) {
  vv_symbol symbol = {.module = vv_text_of("?"), .offset = asked->address};
  if (asked->has_module) symbol = vv_module_symbol(&asked->module, asked->address);
  if (symbol.name.size) {
    spell_symbol(symbol.name);
  } else {
    snprintf(naming.name, LONGEST_NAME, "%.*s:0x%zx", VV_TEXT_ARGS(symbol.module), symbol.offset);
  }
  bool is_traced = vv_rules_select(naming.rules, vv_text_of(naming.name));
  asked->function =
      (vv_function){.name = is_traced ? vv_name_register(naming.category, naming.name) : 0,
                    .size = VV_MIN(symbol.size, VV_LARGEST_KNOWN_SIZE),
                    .is_known = true,
                    .is_from_clang = symbol.is_from_clang};
  remember(asked->address, asked->function);
}

// The caller may be on a signal's stack or a coroutine's, with a few kilobytes to spare.
void vv_call_on_stack(question *asked, void (*work)(question *), void *top);
#if defined(__x86_64__)
__asm__(
    ".pushsection .text\n.type vv_call_on_stack, @function\nvv_call_on_stack:\n"
    "push %rbp\nmov %rsp, %rbp\nmov %rdx, %rsp\ncall *%rsi\nleave\nret\n.popsection");
#elif defined(__aarch64__)
__asm__(
    ".pushsection .text\n.balign 4\n.type vv_call_on_stack, %function\nvv_call_on_stack:\n"
    "stp x29, x30, [sp, -16]!\nmov x29, sp\nmov sp, x2\nblr x1\n"
    "mov sp, x29\nldp x29, x30, [sp], 16\nret\n.popsection");
#else
void vv_call_on_stack(question *asked, void (*work)(question *), void *top) {
  (void)top;
  work(asked);
}
#endif

// What the program must find as it left it.
typedef struct {
  sigset_t signals;
  int error, cancellation;
} interruptions;

static void hold_off(interruptions *saved) {
  sigset_t all;
  saved->error = errno;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &saved->signals);
  is_inside = true;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved->cancellation);
}

static void let_in(const interruptions *saved) {
  pthread_setcancelstate(saved->cancellation, NULL);
  is_inside = false;
  pthread_sigmask(SIG_SETMASK, &saved->signals, NULL);
  errno = saved->error;
}

vv_function vv_function_find_slowly(uintptr_t address) {
  if (is_inside) return (vv_function){0};
  interruptions saved;
  question asked = {.address = address};
  hold_off(&saved);
  asked.has_module = vv_module_at(address, &asked.module);
  pthread_mutex_lock(&lock);
  vv_call_on_stack(&asked, answer, naming.spare_stack + SPARE_STACK_SIZE);
  pthread_mutex_unlock(&lock);
  let_in(&saved);
  return asked.function;
}

void vv_functions_forget(void) {
  interruptions saved;
  hold_off(&saved);
  pthread_mutex_lock(&lock);
  // The kernel refuses this for locked memory.
  if (naming.count && madvise(vv_function_slots, TABLE_SIZE, MADV_DONTNEED)) {
    memset(vv_function_slots, 0, TABLE_SIZE);
  }
  naming.count = 0;
  vv_modules_forget_libraries();
  pthread_mutex_unlock(&lock);
  let_in(&saved);
}
