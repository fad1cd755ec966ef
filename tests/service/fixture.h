// A store in memory, and the packets that reading it gives.
#pragma once

#include <stdlib.h>

#include "service/store_reader.h"
#include "support/unit_test.h"
#include "wire/config_text.h"
#include "wire/fields/packet.h"

enum { PAYLOAD_FIELD = 900 };

typedef struct {
  vv_trace_sink sink;
  vv_proto_writer trace, config_bytes;
  vv_config config;
  vv_store *store;
} fixture;

static inline bool collect(vv_trace_sink *sink, vv_text packets, vv_error *error) {
  (void)error;
  vv_put_raw(&((fixture *)sink)->trace, packets.data, packets.size);
  sink->size += packets.size;
  return true;
}

static inline fixture *new_fixture(const char *config, bool is_drained) {
  fixture *made = calloc(1, sizeof *made);
  made->sink.write = collect;
  vv_error error;
  assert_true(
      vv_config_parse(vv_text_of(config), "test",
                      &(vv_config_schema){.tables = {vv_sdk_config_names}, .complete = true},
                      &(vv_warnings){0}, &made->config_bytes, &error));
  assert_true(vv_config_decode(&made->config, vv_proto_written(&made->config_bytes), &error));
  made->store = vv_store_create(&made->config,
                                &(vv_store_options){.fd = -1, .is_drained = is_drained}, &error);
  return made;
}

static inline void free_fixture(fixture *done) {
  vv_store_release(done->store);
  vv_proto_free(&done->trace);
  vv_proto_free(&done->config_bytes);
  free(done);
}

static inline void read_store(fixture *test) {
  vv_error error;
  assert_true(vv_store_read(test->store, &test->sink, false, &error));
}

typedef struct {
  vv_text payload;
  uint64_t sequence, pid;
  bool follows_loss;
} read_packet;

static inline bool next_packet(vv_proto_reader *trace, read_packet *packet) {
  vv_proto_field framed, fields[PAYLOAD_FIELD + 1];
  if (!vv_proto_next(trace, &framed)) return false;
  assert_true(vv_proto_unpack(framed.bytes, fields, VV_LENGTH(fields)));
  *packet = (read_packet){fields[PAYLOAD_FIELD].bytes, fields[VV_PACKET_SEQUENCE_ID].value,
                          fields[VV_PACKET_TRUSTED_PID].value,
                          fields[VV_PACKET_PREVIOUS_PACKET_DROPPED].value};
  return true;
}

static inline uint64_t counter_of(const fixture *test, vv_buffer_counter counter) {
  return test->store->buffers[1].header->counters[counter];
}
