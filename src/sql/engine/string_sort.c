// A three-way quicksort on a few bytes at a time, which are kept beside each string's number. Names
// share long beginnings and lie far apart in memory, so comparing them whole is several times
// slower.
#include "sql/engine/string_sort.h"

#include "base/memory.h"

enum { PART_SIZE = 7, AHEAD = 8 };

typedef struct {
  uint64_t part;  // the bytes, highest first, and then their number
  vv_string string;
} entry;

typedef struct {
  entry *first;
  size_t count, offset;
} run;

static void load_parts(const vv_strings *pool, run entries) {
  for (entry *at = entries.first; at < entries.first + entries.count; at++) {
    if (entries.first + entries.count - at > 2 * AHEAD) {
      __builtin_prefetch(&pool->texts[at[2 * AHEAD].string]);
      __builtin_prefetch(pool->texts[at[AHEAD].string] + entries.offset);
    }
    vv_text text = vv_strings_text(pool, at->string);
    size_t size = VV_MIN(text.size - entries.offset, PART_SIZE);
    at->part = size;
    for (size_t i = 0; i < size; i++) {
      at->part |= (uint64_t)(uint8_t)text.data[entries.offset + i] << 8 * (PART_SIZE - i);
    }
  }
}

VV_INLINE void swap(entry *a, entry *b) {
  entry kept = *a;
  *a = *b;
  *b = kept;
}

// Into those below a pivot, equal to it and above it.
static void split(run whole, run parts[3]) {
  entry *lower = whole.first, *upper = whole.first + whole.count;
  uint64_t pivot = lower[vv_hash_pair(whole.count, lower->string) % whole.count].part;
  for (entry *at = lower; at < upper;) {
    if (at->part > pivot) {
      swap(at, --upper);
    } else if (at->part < pivot) {
      swap(at++, lower++);
    } else {
      at++;
    }
  }
  parts[0] = (run){whole.first, lower - whole.first, whole.offset};
  parts[1] = (run){lower, upper - lower, whole.offset + PART_SIZE};
  parts[2] = (run){upper, whole.first + whole.count - upper, whole.offset};
}

// It goes on with the largest part itself, which keeps the recursion shallow.
static void sort_run(const vv_strings *pool, run entries) {
  while (entries.count > 1) {
    run parts[3];
    split(entries, parts);
    if (parts[1].count > 1) load_parts(pool, parts[1]);
    int largest = parts[1].count > parts[0].count;
    if (parts[2].count > parts[largest].count) largest = 2;
    for (int i = 0; i < 3; i++) {
      if (i != largest) sort_run(pool, parts[i]);
    }
    entries = parts[largest];
  }
}

void vv_sort_strings(const vv_strings *pool, vv_string *strings, size_t count) {
  run all = {vv_pages_alloc(count, sizeof(entry)), count, 0};
  for (size_t i = 0; i < count; i++) all.first[i].string = strings[i];
  load_parts(pool, all);
  sort_run(pool, all);
  for (size_t i = 0; i < count; i++) strings[i] = all.first[i].string;
  vv_pages_free(all.first);
}
