// From the address of a function to its name. The first call of each works that out under a lock,
// with no malloc; later ones read a table.
#pragma once

#include <stdatomic.h>

#include "probes/native/rules.h"
#include "vivace/events.h"

enum { VV_FUNCTION_SLOTS = 1 << 21, VV_LARGEST_KNOWN_SIZE = (1 << 30) - 1 };

typedef struct {
  vv_name name;        // 0 if the rules leave it out
  uint32_t size : 30;  // 0 if unknown
  uint32_t is_known : 1;
  uint32_t is_from_clang : 1;  // so an exception passes through it with no call of the exit hook
} __attribute__((aligned(8))) vv_function;

typedef struct {
  uintptr_t address;
  vv_function function;
} vv_function_slot;

extern vv_function_slot *vv_function_slots;

// The arguments must last for ever. False if there is no memory.
bool vv_functions_init(const vv_category *category, const vv_rules *rules);
void vv_functions_after_fork(void);

// After a library has been unloaded, as another may take its addresses.
void vv_functions_forget(void);

// Not known if the call comes from within the search for another.
vv_function vv_function_find_slowly(uintptr_t address);

// Neighbours in the code are neighbours here, so the table takes no more pages than the code.
VV_INLINE size_t vv_function_home(uintptr_t address) { return address / 16 % VV_FUNCTION_SLOTS; }

VV_INLINE vv_function vv_function_at(uintptr_t address) {
  for (size_t at = vv_function_home(address);; at = (at + 1) % VV_FUNCTION_SLOTS) {
    vv_function_slot *slot = &vv_function_slots[at];
    uintptr_t found = __atomic_load_n(&slot->address, __ATOMIC_ACQUIRE);
    vv_function function;
    __atomic_load(&slot->function, &function, __ATOMIC_RELAXED);
    if (VV_LIKELY(found == address && function.is_known)) return function;
    if (!found) return vv_function_find_slowly(address);
  }
}
