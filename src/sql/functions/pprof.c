// _pprof(stack, nanoseconds): an aggregate that sums durations by stack into a pprof profile. A
// stack is the names of its frames, leaf first, each followed by char(31).
#include "wire/fields/pprof.h"

#include "sql/functions/functions.h"
#include "wire/proto_writer.h"

enum { FRAME_END = 31 };

typedef struct {
  vv_strings stacks;
  VV_VEC(uint64_t) totals;  // by stack
  vv_strings names;         // a name's number is also the id of its function and its location
  vv_proto_writer writer;
  sqlite3_value **row;
} profile;

static bool add_sample(void *context, __attribute__((unused)) vv_error *error) {
  profile *self = context;
  vv_string stack = vv_strings_intern(&self->stacks, vv_sql_text(self->row[0]));
  *vv_vec_ensure(&self->totals, stack) += sqlite3_value_int64(self->row[1]);
  return true;
}

static void step(sqlite3_context *context, __attribute__((unused)) int count,
                 sqlite3_value **values) {
  profile *self = sqlite3_aggregate_context(context, sizeof *self);
  vv_error error;
  if (self) self->row = values;
  if (!self || !vv_guard(add_sample, self, &error)) sqlite3_result_error_nomem(context);
}

static void put_name(profile *self, uint32_t field, vv_text name) {
  vv_put_varint(&self->writer, field, vv_strings_intern(&self->names, name));
}

static void put_sample(profile *self, vv_string stack) {
  size_t sample = vv_put_begin(&self->writer, VV_PPROF_SAMPLE);
  for (vv_text rest = vv_strings_text(&self->stacks, stack); rest.size;) {
    put_name(self, VV_PPROF_SAMPLE_LOCATION, vv_text_split(&rest, FRAME_END));
  }
  vv_put_varint(&self->writer, VV_PPROF_SAMPLE_VALUE, self->totals.items[stack]);
  vv_put_end(&self->writer, sample);
}

static void put_frame(vv_proto_writer *writer, vv_string name) {
  size_t location = vv_put_begin(writer, VV_PPROF_LOCATION);
  vv_put_varint(writer, VV_PPROF_LOCATION_ID, name);
  size_t line = vv_put_begin(writer, VV_PPROF_LOCATION_LINE);
  vv_put_varint(writer, VV_PPROF_LINE_FUNCTION, name);
  vv_put_end(writer, line);
  vv_put_end(writer, location);
  size_t function = vv_put_begin(writer, VV_PPROF_FUNCTION);
  vv_put_varint(writer, VV_PPROF_FUNCTION_ID, name);
  vv_put_varint(writer, VV_PPROF_FUNCTION_NAME, name);
  vv_put_end(writer, function);
}

static bool write_profile(void *context, __attribute__((unused)) vv_error *error) {
  profile *self = context;
  for (vv_string stack = 1; stack < self->totals.count; stack++) put_sample(self, stack);
  for (vv_string name = 1; name < self->names.count; name++) put_frame(&self->writer, name);
  size_t type = vv_put_begin(&self->writer, VV_PPROF_SAMPLE_TYPE);
  put_name(self, VV_PPROF_TYPE_NAME, vv_text_of("duration"));
  put_name(self, VV_PPROF_TYPE_UNIT, vv_text_of("ns"));
  vv_put_end(&self->writer, type);
  for (vv_string name = 0; name < self->names.count; name++) {
    vv_put_text(&self->writer, VV_PPROF_STRING, vv_strings_text(&self->names, name));
  }
  return !self->writer.failed;
}

static void finish(sqlite3_context *context) {
  profile *self = sqlite3_aggregate_context(context, 0);
  if (!self) return;
  vv_error error;
  if (vv_guard(write_profile, self, &error)) {
    sqlite3_result_blob64(context, self->writer.data, self->writer.size, SQLITE_TRANSIENT);
  } else {
    sqlite3_result_error_nomem(context);
  }
  vv_proto_free(&self->writer);
  vv_strings_free(&self->stacks);
  vv_strings_free(&self->names);
  vv_vec_free(&self->totals);
}

const vv_builtin VV_PPROF_FUNCTIONS[] = {{"_pprof", 2, .call = step, .final = finish}, {0}};
