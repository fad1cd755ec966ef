// The CSV of Perfetto's trace processor, but with quotes inside a string doubled.
#include <math.h>

#include "base/digits.h"
#include "cli/print_results.h"

static void append_quoted(vv_buffer *out, vv_text text) {
  vv_vec_push(out, '"');
  for (vv_text rest = text; rest.data;) {
    vv_buffer_append(out, vv_text_split(&rest, '"'));
    if (rest.data) vv_buffer_append(out, vv_text_of("\"\""));
  }
  vv_vec_push(out, '"');
}

// As printf's %f, which takes ten times as long.
static void append_real(vv_buffer *out, double real) {
  double magnitude = fabs(real);
  if (!(magnitude < 1e13) || (magnitude && magnitude < 1e-9)) {
    vv_buffer_printf(out, "%f", real);
    return;
  }
  int exponent;
  unsigned __int128 scaled = (unsigned __int128)(uint64_t)(frexp(magnitude, &exponent) * 0x1p53);
  unsigned shift = 53 - exponent;
  scaled *= 1000000;
  // A tie goes to the even neighbour.
  scaled += ((unsigned __int128)1 << (shift - 1)) - 1 + (scaled >> shift & 1);
  uint64_t millionths = (uint64_t)(scaled >> shift);
  if (signbit(real)) vv_vec_push(out, '-');
  vv_buffer_append_int(out, (int64_t)(millionths / 1000000));
  // The leading 1 keeps the zeros after it, and then gives way to the point.
  vv_buffer_append_int(out, (int64_t)(millionths % 1000000 + 1000000));
  out->items[out->count - 7] = '.';
}

static void append_value(vv_buffer *out, vv_value value) {
  switch (value.type) {
    case VV_VALUE_NULL:
      vv_buffer_append(out, vv_text_of("\"[NULL]\""));
      break;
    case VV_VALUE_INTEGER:
      vv_buffer_append_int(out, value.integer);
      break;
    case VV_VALUE_REAL:
      append_real(out, value.real);
      break;
    case VV_VALUE_TEXT:
      append_quoted(out, (vv_text){value.data, value.size});
      break;
    case VV_VALUE_BYTES:
      vv_buffer_append(out, vv_text_of("\"<raw bytes>\""));
      break;
  }
}

vv_step vv_write_csv(vv_query *query, vv_buffer *out, vv_error *error) {
  vv_step step = vv_query_next_row(query, error);
  if (step == VV_STEP_FAILED) return step;
  size_t count = vv_query_column_count(query);
  for (size_t i = 0; i < count; i++) {
    append_quoted(out, vv_text_of(vv_query_column_name(query, i)));
    vv_vec_push(out, i + 1 < count ? ',' : '\n');
  }
  for (; step == VV_STEP_READY; step = vv_next_row_to_print(query, out, error)) {
    for (size_t i = 0; i < count; i++) {
      append_value(out, vv_query_value(query, i));
      vv_vec_push(out, i + 1 < count ? ',' : '\n');
    }
  }
  return step;
}
