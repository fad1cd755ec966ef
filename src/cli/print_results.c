#include "cli/print_results.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json_writer.h"
#include "base/system.h"
#include "cli/cli.h"
#include "cli/report_file.h"

enum { WRITE_SIZE = 64 << 10, LARGEST_FILE = 256 << 20 };

static const struct {
  const char *name;
  vv_step (*write)(vv_query *query, vv_buffer *out, vv_error *error);
} FORMATS[] = {
    [VV_ROWS_CSV] = {"csv", vv_write_csv},
    [VV_ROWS_TABLE] = {"table", vv_write_table},
    [VV_ROWS_JSON] = {"json", vv_write_json},
};

vv_row_format vv_default_row_format(void) {
  return isatty(STDOUT_FILENO) ? VV_ROWS_TABLE : VV_ROWS_CSV;
}

bool vv_parse_row_format(const char *name, vv_row_format *format) {
  for (size_t i = 0; i < VV_LENGTH(FORMATS); i++) {
    if (strcmp(name, FORMATS[i].name) != 0) continue;
    *format = (vv_row_format)i;
    return true;
  }
  vv_cli_fail("the format must be csv, table or json, not '%s'", name);
  return false;
}

vv_text vv_read_sql_file(const char *path) {
  vv_error error;
  vv_text text = {0};
  text.data = vv_file_read(path, LARGEST_FILE, &text.size, &error);
  if (!text.data) vv_cli_fail("%s", error.message);
  return text;
}

static bool pass_on(vv_buffer *out) {
  vv_text text = vv_buffer_text(out);
  out->count = 0;
  return fwrite(text.data, 1, text.size, stdout) == text.size;
}

vv_step vv_next_row_to_print(vv_query *query, vv_buffer *out, vv_error *error) {
  if (out->count >= WRITE_SIZE && !pass_on(out)) return VV_STEP_DONE;
  return vv_query_next_row(query, error);
}

static void append_hex(vv_buffer *out, vv_value bytes) {
  for (size_t i = 0; i < bytes.size; i++) vv_buffer_printf(out, "%02X", (uint8_t)bytes.data[i]);
}

static void write_json_value(vv_json *json, const char *key, vv_value value, vv_buffer *scratch) {
  switch (value.type) {
    case VV_VALUE_NULL:
      vv_json_null(json, key);
      break;
    case VV_VALUE_INTEGER:
      vv_json_int(json, key, value.integer);
      break;
    case VV_VALUE_REAL:
      vv_json_real(json, key, value.real);
      break;
    case VV_VALUE_TEXT:
      vv_json_text(json, key, (vv_text){value.data, value.size});
      break;
    case VV_VALUE_BYTES:
      scratch->count = 0;
      append_hex(scratch, value);
      vv_json_text(json, key, vv_buffer_text(scratch));
      break;
  }
}

// A join can give two columns one name, which an object cannot hold; the second becomes "name:2".
static char *json_key(const vv_query *query, size_t column) {
  const char *name = vv_query_column_name(query, column);
  unsigned use = 1;
  for (size_t i = 0; i < column; i++) use += !strcmp(name, vv_query_column_name(query, i));
  vv_buffer key = {0};
  vv_buffer_printf(&key, use > 1 ? "%s:%u" : "%s", name, use);
  return vv_buffer_string(&key);
}

vv_step vv_write_json(vv_query *query, vv_buffer *out, vv_error *error) {
  vv_step step = vv_query_next_row(query, error);
  if (step == VV_STEP_FAILED) return step;
  size_t count = vv_query_column_count(query);
  char **keys = vv_alloc(count, sizeof *keys);
  for (size_t i = 0; i < count; i++) keys[i] = json_key(query, i);
  vv_buffer scratch = {0};
  vv_json json = {.out = out, .indent_depth = 1};
  vv_json_begin_array(&json, NULL);
  for (; step == VV_STEP_READY; step = vv_next_row_to_print(query, out, error)) {
    vv_json_begin_object(&json, NULL);
    for (size_t i = 0; i < count; i++) {
      write_json_value(&json, keys[i], vv_query_value(query, i), &scratch);
    }
    vv_json_end_object(&json);
  }
  // After a failure the array stays open, so that no reader takes it for the whole result.
  if (step == VV_STEP_DONE) vv_json_end_array(&json);
  vv_vec_push(out, '\n');
  for (size_t i = 0; i < count; i++) free(keys[i]);
  free(keys);
  vv_vec_free(&scratch);
  return step;
}

// Perfetto's scripts give this name to the only column of a statement that is run for its effect.
static bool is_suppressed(const vv_query *query) {
  return vv_query_column_count(query) == 1 &&
         !strcmp(vv_query_column_name(query, 0), "suppress_query_output");
}

static vv_step next_result_to_print(vv_query *query, vv_error *error) {
  vv_step step;
  while ((step = vv_query_next_result(query, error)) == VV_STEP_READY && is_suppressed(query)) {
    while ((step = vv_query_next_row(query, error)) == VV_STEP_READY) continue;
    if (step == VV_STEP_FAILED) break;
  }
  return step;
}

bool vv_print_results(vv_sql *sql, vv_text text, const char *origin, vv_row_format format) {
  vv_error error;
  vv_buffer out = {0};
  vv_query *query = vv_query_start(sql, text.data, text.size, origin, &error);
  vv_step step = query ? next_result_to_print(query, &error) : VV_STEP_FAILED;
  for (bool first = true; step == VV_STEP_READY && !ferror(stdout); first = false) {
    if (!first && format != VV_ROWS_JSON) vv_vec_push(&out, '\n');
    step = FORMATS[format].write(query, &out, &error);
    pass_on(&out);
    fflush(stdout);
    if (step == VV_STEP_DONE) step = next_result_to_print(query, &error);
  }
  vv_query_close(query);
  vv_vec_free(&out);
  if (step == VV_STEP_FAILED) vv_cli_fail("%s", error.message);
  return step == VV_STEP_DONE;
}

bool vv_print_timed_results(vv_sql *sql, const vv_timed_sql *statements, vv_row_format format) {
  uint64_t start = vv_awake_time();
  if (!vv_print_results(sql, statements->text, statements->origin, format)) return false;
  char times[48];
  snprintf(times, sizeof times, "%" PRIu64 ",%" PRIu64, statements->load_ns,
           vv_awake_time() - start);
  return !statements->perf_file || vv_cli_save_report(statements->perf_file, times);
}
