#include "import/task_state.h"

enum { UNINTERRUPTIBLE = 0x2, OLD_NO_LOAD = 0x400, OLDEST_PREEMPTED = 0x800 };
static const char OLD_LETTERS[] = "SDTtXZxKWPN";

static bool is_at_least(vv_kernel_version kernel, int major, int minor) {
  return kernel.major > major || (kernel.major == major && kernel.minor >= minor);
}

bool vv_task_state_name(uint16_t raw, vv_kernel_version kernel, char letters[VV_TASK_STATE_SIZE]) {
  bool is_modern = is_at_least(kernel, 4, 14);
  const char *letter_of_bit = is_modern ? "SDTtXZPI" : OLD_LETTERS;
  unsigned preempted = is_modern ? 0x100 : is_at_least(kernel, 4, 8) ? 0x1000 : OLDEST_PREEMPTED;
  if (is_modern && raw >= preempted * 2) return false;

  unsigned bits = raw & ((1u << strlen(letter_of_bit)) - 1);
  if (!bits) {
    strcpy(letters, raw & preempted ? "R+" : "R");
  } else if (bits == (UNINTERRUPTIBLE | OLD_NO_LOAD)) {
    strcpy(letters, "I");
  } else {
    for (; bits; bits &= bits - 1) *letters++ = letter_of_bit[__builtin_ctz(bits)];
    *letters = '\0';
  }
  return true;
}

// Each version has a different bit for preemption, which comes alone, as does the modern one for
// idle.
uint16_t vv_task_state_bits(vv_text letters) {
  if (vv_text_is(letters, "R+")) return OLDEST_PREEMPTED;
  if (vv_text_is(letters, "I")) return UNINTERRUPTIBLE | OLD_NO_LOAD;
  unsigned bits = 0;
  for (unsigned bit = 0; OLD_LETTERS[bit]; bit++) {
    if (memchr(letters.data, OLD_LETTERS[bit], letters.size)) bits |= 1u << bit;
  }
  return (uint16_t)bits;
}

vv_kernel_version vv_task_state_guess_kernel(uint16_t raw) {
  if (raw == 0x100 || raw == 0x80) return (vv_kernel_version){4, 14};
  return (vv_kernel_version){4, raw == 0x800 ? 4 : 8};
}
