#include "sql/engine/sort.h"

enum { MIN_DIGIT_BITS = 4, MAX_DIGIT_BITS = 16 };

typedef struct {
  const vv_column *column;
  const uint32_t *ranks;
  int64_t lowest;
  unsigned shift, bits;  // of the digit
  bool descending;
} radix_pass;

void vv_row_list_reserve(vv_row_list *list, size_t count) {
  if (count <= list->capacity) return;
  list->rows = vv_pages_resize(list->rows, count, sizeof *list->rows);
  list->capacity = (uint32_t)count;
}

VV_INLINE bool read_key(const radix_pass *pass, uint32_t row, int64_t *key) {
  if (!vv_column_read(pass->column, row, key)) return false;
  if (pass->ranks) *key = pass->ranks[*key];
  return true;
}

// NULL stands at 0 and the lowest key at 1, so a place can take 65 bits.
VV_INLINE unsigned __int128 place_of(const radix_pass *pass, int64_t key) {
  return (unsigned __int128)((uint64_t)key - (uint64_t)pass->lowest) + 1;
}

static unsigned bit_length(unsigned __int128 number) {
  unsigned bits = 0;
  for (; number; number >>= 1) bits++;
  return bits;
}

// Finds the lowest key, and returns how many bits tell the rows apart.
static unsigned measure_keys(const vv_row_list *list, radix_pass *pass) {
  int64_t lowest = INT64_MAX, highest = INT64_MIN, key;
  for (uint32_t at = 0; at < list->count; at++) {
    if (!read_key(pass, list->rows[at], &key)) continue;
    lowest = VV_MIN(lowest, key);
    highest = VV_MAX(highest, key);
  }
  pass->lowest = lowest;
  return lowest > highest ? 0 : bit_length(place_of(pass, highest));
}

static void sort_by_digit(vv_row_list *list, radix_pass pass) {
  uint32_t mask = (1u << pass.bits) - 1, flip = pass.descending ? mask : 0, count = list->count;
  uint32_t *rows = list->rows, *sorted = list->spare, *buckets = list->buckets;
  uint16_t *digits = list->digits;
  memset(buckets, 0, (mask + 1) * sizeof *buckets);
  for (uint32_t at = 0; at < count; at++) {
    int64_t key;
    bool present = read_key(&pass, rows[at], &key);
    digits[at] = (present ? (uint32_t)(place_of(&pass, key) >> pass.shift) & mask : 0) ^ flip;
    buckets[digits[at]]++;
  }
  for (uint32_t digit = 0, start = 0; digit <= mask; digit++) {
    uint32_t size = buckets[digit];
    buckets[digit] = start;
    start += size;
  }
  for (uint32_t at = 0; at < count; at++) sorted[buckets[digits[at]]++] = rows[at];
  list->rows = sorted;
  list->spare = rows;
}

void vv_row_list_sort(vv_row_list *list, const vv_column *column, const uint32_t *ranks,
                      bool descending) {
  if (list->count < 2) return;
  radix_pass pass = {.column = column, .ranks = ranks, .descending = descending};
  unsigned key_bits = measure_keys(list, &pass);
  if (!key_bits) return;
  unsigned widest = VV_MAX(MIN_DIGIT_BITS, VV_MIN(bit_length(list->count), MAX_DIGIT_BITS));
  unsigned passes = (key_bits + widest - 1) / widest;
  pass.bits = (key_bits + passes - 1) / passes;
  list->spare = vv_pages_resize(list->spare, list->capacity, sizeof *list->spare);
  list->digits = vv_pages_resize(list->digits, list->count, sizeof *list->digits);
  list->buckets = vv_pages_resize(list->buckets, 1u << pass.bits, sizeof *list->buckets);
  for (; pass.shift < key_bits; pass.shift += pass.bits) sort_by_digit(list, pass);
}

void vv_row_list_free(vv_row_list *list) {
  vv_pages_free(list->rows);
  vv_pages_free(list->spare);
  vv_pages_free(list->buckets);
  vv_pages_free(list->digits);
  *list = (vv_row_list){0};
}
