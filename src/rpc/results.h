// The rows of a query as a QueryResult, made a batch at a time as the client reads them.
#pragma once

#include "vivace/query.h"
#include "wire/proto_writer.h"

// All zeros is ready to start.
typedef struct {
  vv_query *query;  // NULL after the last batch
  vv_proto_writer message;
  size_t read_size;
  vv_proto_writer types, integers, reals, strings, blobs;  // the cells of a batch
} vv_results;

// Runs the statements. The rows are those of the last, and an error is part of the message.
void vv_results_start(vv_results *results, vv_sql *sql, vv_text statements);

// Copies the next bytes of the message. Returns 0 at the end, which is early if `message.failed`.
size_t vv_results_read(vv_results *results, char *bytes, size_t size);

void vv_results_free(vv_results *results);
