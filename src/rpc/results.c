#include "rpc/results.h"

#include "wire/fields/rpc.h"

// A batch ends with the row that takes it past either. The stock client is fastest on batches that
// fit the processor's cache.
enum { BATCH_CELLS = 32 << 10, BATCH_BYTES = 512 << 10 };

static uint8_t put_cell(vv_results *self, vv_value value) {
  switch (value.type) {
    case VV_VALUE_NULL:
      break;
    case VV_VALUE_INTEGER:
      vv_put_packed_varint(&self->integers, (uint64_t)value.integer);
      return VV_RPC_CELL_INTEGER;
    case VV_VALUE_REAL:
      vv_put_raw(&self->reals, &value.real, sizeof value.real);
      return VV_RPC_CELL_REAL;
    case VV_VALUE_TEXT:
      // A NUL ends each string, so one inside would move every later string to another cell.
      vv_put_raw(&self->strings, value.data, strnlen(value.data, value.size));
      vv_put_raw(&self->strings, "", 1);
      return VV_RPC_CELL_STRING;
    case VV_VALUE_BYTES:
      vv_put_bytes(&self->blobs, VV_RPC_BATCH_BLOBS, value.data, value.size);
      return VV_RPC_CELL_BLOB;
  }
  return VV_RPC_CELL_NULL;
}

// Returns VV_STEP_READY if the batch is full.
static vv_step gather_rows(vv_results *self, vv_error *error) {
  size_t count = vv_query_column_count(self->query);
  while (self->types.size < BATCH_CELLS && self->strings.size + self->blobs.size < BATCH_BYTES) {
    vv_step step = vv_query_next_row(self->query, error);
    if (step != VV_STEP_READY) return step;
    uint8_t *types = vv_proto_reserve(&self->types, count);
    if (!types) break;
    for (size_t i = 0; i < count; i++) types[i] = put_cell(self, vv_query_value(self->query, i));
    self->types.size += count;
  }
  return VV_STEP_READY;
}

static vv_text take_cells(vv_results *self, vv_proto_writer *cells) {
  vv_text taken = vv_proto_written(cells);
  self->message.failed |= cells->failed;
  cells->size = 0;
  return taken;
}

static void put_batch(vv_results *self, vv_step step, const vv_error *error) {
  vv_proto_writer *message = &self->message;
  size_t batch = vv_put_begin(message, VV_RPC_RESULT_BATCH);
  vv_put_text(message, VV_RPC_BATCH_TYPES, take_cells(self, &self->types));
  vv_put_text(message, VV_RPC_BATCH_INTEGERS, take_cells(self, &self->integers));
  vv_put_text(message, VV_RPC_BATCH_REALS, take_cells(self, &self->reals));
  vv_text blobs = take_cells(self, &self->blobs);
  vv_put_raw(message, blobs.data, blobs.size);
  vv_put_text(message, VV_RPC_BATCH_STRINGS, take_cells(self, &self->strings));
  if (step != VV_STEP_READY) vv_put_varint(message, VV_RPC_BATCH_IS_LAST, true);
  vv_put_end(message, batch);
  if (step == VV_STEP_FAILED) vv_put_string(message, VV_RPC_RESULT_ERROR, error->message);
  if (step == VV_STEP_READY) return;
  vv_query_close(self->query);
  self->query = NULL;
}

void vv_results_start(vv_results *results, vv_sql *sql, vv_text statements) {
  vv_error error;
  vv_query *query = vv_query_start(sql, statements.data, statements.size, NULL, &error);
  results->query = query;
  vv_step step = query ? vv_query_last_result(query, &error) : VV_STEP_FAILED;
  if (step == VV_STEP_READY) {
    for (size_t i = 0; i < vv_query_column_count(query); i++) {
      vv_put_string(&results->message, VV_RPC_RESULT_COLUMN_NAMES, vv_query_column_name(query, i));
    }
    step = gather_rows(results, &error);
  }
  put_batch(results, step, &error);
}

size_t vv_results_read(vv_results *results, char *bytes, size_t size) {
  if (results->read_size == results->message.size && results->query) {
    vv_error error;
    results->read_size = results->message.size = 0;
    put_batch(results, gather_rows(results, &error), &error);
  }
  if (results->message.failed) return 0;
  size = VV_MIN(size, results->message.size - results->read_size);
  memcpy(bytes, results->message.data + results->read_size, size);
  results->read_size += size;
  return size;
}

void vv_results_free(vv_results *results) {
  vv_query_close(results->query);
  vv_proto_writer *writers[] = {&results->message, &results->types,   &results->integers,
                                &results->reals,   &results->strings, &results->blobs};
  for (size_t i = 0; i < VV_LENGTH(writers); i++) vv_proto_free(writers[i]);
}
