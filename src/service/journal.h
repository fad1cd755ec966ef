// The packets that the service itself puts in a trace. None holds a path or the host's name.
#pragma once

#include "service/store.h"

// These go into the store's journal, where no ring overwrites them and a recovery finds them.
void vv_journal_opening(vv_chunk_writer *journal, const vv_config *config);
void vv_journal_clocks(vv_chunk_writer *journal, const vv_config *config);
void vv_journal_event(vv_chunk_writer *journal, const vv_config *config, uint32_t service_event);
void vv_journal_trigger(vv_chunk_writer *journal, const vv_trigger_rule *rule, const char *producer,
                        uint32_t uid);

// Appends, framed for the file, the statistics and a mark where recording was cut short.
void vv_put_closing_packets(vv_proto_writer *trace, const vv_store *store, bool reached_limit);

// Appends one buffer's entry of TraceStats. Safe while the store is being read.
void vv_put_buffer_stats(vv_proto_writer *trace, const vv_trace_buffer *buffer, bool reached_limit);
