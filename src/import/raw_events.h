// Every kernel event with all its fields, as `ftrace_event` shows them. That is several times the
// size of the other tables, and few queries ask for it. So the first that does loads the input a
// second time, into a spare trace, and takes the events from there.
#pragma once

#include "import/source/source.h"
#include "model/trace.h"

typedef enum { VV_RAW_UNSIGNED, VV_RAW_SIGNED, VV_RAW_FUNCTION } vv_raw_type;

typedef struct {
  vv_string key;  // 0 for a number that is not in use
  vv_raw_type type;
} vv_raw_field;

// The fields of one kind of event in protobuf, by their numbers from 1.
typedef struct {
  vv_string name;
  uint32_t first_field, field_count;
} vv_raw_layout;

// What the second load collects. Its strings and threads are those of the spare trace.
typedef struct {
  bool wants_args;
  vv_raw_events events;
  vv_args args;           // under the importer's lock while decoders run
  vv_map layout_indexes;  // by the field of FtraceEvent
  VV_VEC(vv_raw_layout) layouts;
  VV_VEC(vv_raw_field) fields;
  VV_VEC(int16_t) priorities;  // by CPU: of what is running
} vv_raw_collection;

// Brings trace->raw_events up to that detail, unless it has it. Arguments join trace->args.
bool vv_trace_read_raw_events(vv_trace *trace, vv_raw_detail detail, vv_error *error);

// The second load. It takes over the source.
vv_trace *vv_trace_open_for_raw_events(vv_source *source, vv_raw_collection *raw, vv_error *error);
