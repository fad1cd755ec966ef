// A query's rows, held as columns, and their export through the Arrow C data interface.
#ifndef VIVACE_RESULT_H
#define VIVACE_RESULT_H

#include "vivace/query.h"

#ifdef __cplusplus
extern "C" {
#endif

// The Arrow specification fixes these structs, and the guard that lets many headers hold them.
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
  const char *format, *name, *metadata;
  int64_t flags, n_children;
  struct ArrowSchema **children, *dictionary;
  void (*release)(struct ArrowSchema *);
  void *private_data;
};

struct ArrowArray {
  int64_t length, null_count, offset, n_buffers, n_children;
  const void **buffers;
  struct ArrowArray **children, *dictionary;
  void (*release)(struct ArrowArray *);
  void *private_data;
};

#endif

// It never changes, may be read by many threads, and outlives its query, connection and trace.
typedef struct vv_result vv_result;

// Reads the query's current result, of which no row may have been taken yet. Bytes of a text that
// are not UTF-8 become U+FFFD.
vv_result *vv_result_read(vv_query *query, vv_error *error);

// Fills both with one record batch, which stays valid until its own `release` is called. A column
// gets the first of int64, float64, large_utf8 and large_binary that holds all its values exactly;
// in the last two, numbers are spelled out. A repeated column name becomes "name:2".
bool vv_result_to_arrow(vv_result *result, struct ArrowSchema *schema, struct ArrowArray *array,
                        vv_error *error);

// Accepts NULL.
void vv_result_free(vv_result *result);

#ifdef __cplusplus
}
#endif

#endif
