// What the recorder says about the kernel: its events, and what it lost of them.
#include <inttypes.h>

#include "import/proto/reader.h"
#include "wire/fields/ftrace.h"

static bool names_function(const vv_event *event) {
  return event->kind == VV_KIND_KERNEL &&
         (event->detail == VV_BLOCKED_REASON || event->detail == VV_WORK_BEGIN ||
          event->detail == VV_FUNCTION_BEGIN || event->detail == VV_FUNCTION_END);
}

static void name_kernel_functions(vv_packet *packet, size_t mark) {
  vv_decoder *decoder = packet->decoder;
  for (size_t at = mark; at < decoder->events.count;) {
    vv_event *event = (vv_event *)(decoder->events.items + at);
    at += vv_event_size(event);
    if (!names_function(event)) continue;
    vv_kernel_event *kernel = (vv_kernel_event *)event;
    kernel->name = vv_interned(packet->sequence, VV_TABLE_KERNEL_SYMBOLS, kernel->value);
    if (!kernel->name && event->detail != VV_BLOCKED_REASON)
      kernel->name = vv_decoder_format(decoder, "%#" PRIx64, kernel->value);
  }
}

// The kernel's global and local clocks have no id, and each bundle relates them to the boot clock.
static uint32_t clock_of_bundle(vv_packet *packet, const vv_bundle *bundle) {
  vv_clocks *clocks = &packet->reader->clocks;
  uint32_t boot = vv_clock_index(clocks, VV_CLOCK_BOOTTIME, 0);
  if (bundle->clock == VV_FTRACE_CLOCK_BOOT) return boot;
  uint32_t id = bundle->clock == VV_FTRACE_CLOCK_MONO_RAW ? VV_CLOCK_MONOTONIC_RAW
                                                          : VV_CLOCK_FIRST_OF_SEQUENCE;
  uint32_t clock = vv_clock_index(clocks, id, packet->sequence->id);
  if (bundle->clock_reading && bundle->boot_reading &&
      clocks->clocks.items[clock].last_ns != (int64_t)bundle->clock_reading) {
    vv_clock_reading readings[] = {{clock, bundle->clock_reading, 1, false},
                                   {boot, bundle->boot_reading, 1, false}};
    vv_clocks_add_snapshot(clocks, readings, VV_LENGTH(readings));
  }
  return clock;
}

// A CPU's first bundle says how far back its record is whole.
static void note_start_of_cpu(vv_packet *packet, const vv_bundle *bundle, uint32_t clock) {
  vv_ftrace_cpu *cpu = vv_vec_ensure(&packet->reader->cpus, bundle->cpu);
  int64_t *latest_start = &packet->decoder->importer->all_cpus_start_ts;
  int64_t start = (int64_t)bundle->previous_end_ts;
  if (!cpu->has_bundle && start && vv_clock_convert(&packet->reader->clocks, clock, &start) &&
      start > *latest_start) {
    *latest_start = start;
    vv_decoder_set_metadata(packet->decoder, "ftrace_latest_data_start_ns", 0, start);
  }
  cpu->has_bundle = true;
  vv_vec_ensure(&packet->decoder->importer->trace->cpus, bundle->cpu)->is_known = true;
  cpu->latest_ts = VV_MAX(cpu->latest_ts, bundle->latest_ts);
}

static void note_loss(vv_packet *packet, const vv_bundle *bundle, size_t mark) {
  vv_decoder *decoder = packet->decoder;
  vv_stats_set_indexed(&decoder->importer->trace->stats, VV_STAT_ftrace_cpu_has_data_loss,
                       bundle->cpu, 1);
  int64_t first_ts = bundle->latest_ts;
  for (size_t at = mark; at < decoder->events.count;) {
    const vv_event *event = (const vv_event *)(decoder->events.items + at);
    first_ts = VV_MIN(first_ts, event->ts);
    at += vv_event_size(event);
  }
  if (first_ts < 0) return;
  int64_t since = bundle->previous_end_ts
                      ? (int64_t)bundle->previous_end_ts
                      : vv_vec_ensure(&packet->reader->cpus, bundle->cpu)->latest_ts;
  VV_EMIT(decoder, vv_incident_event,
          {first_ts, VV_STAT_ftrace_cpu_has_data_loss, bundle->cpu, VV_KIND_INCIDENT, 0},
          since > 0 && since < first_ts ? VV_MIN(first_ts - since, VV_MAX_TIME) : 0);
}

// A stream's rank is that of its first use, by this CPU or a higher one.
static void rank_streams(vv_importer *importer, uint16_t cpu, vv_event_kind kind) {
  size_t last = vv_kernel_stream(cpu, kind);
  if (*vv_vec_ensure(&importer->stream_ranks, last)) return;
  for (uint16_t lower = 0; lower <= cpu; lower++) {
    uint32_t *rank = &importer->stream_ranks.items[vv_kernel_stream(lower, kind)];
    if (!*rank) *rank = ++importer->stream_count;
  }
}

static void emit_bundle_origin(vv_packet *packet, int64_t ts) {
  vv_decoder *decoder = packet->decoder;
  vv_emit_origin(decoder, (vv_event){.ts = ts, .kind = VV_KIND_BUNDLE_ORIGIN},
                 packet->scanned->bytes.data, 0);
  VV_EMIT(decoder, int64_t, ts);  // the rest of a vv_bundle_origin_event
}

void vv_read_bundle(vv_packet *packet) {
  vv_decoder *decoder = packet->decoder;
  vv_clocks *clocks = &packet->reader->clocks;
  const vv_proto_scratch *scratch = decoder->scratch;
  const vv_bundle *bundle = &scratch->bundles.items[packet->scanned->bundle];
  size_t mark = decoder->events.count, size = bundle->end - bundle->start;
  if (VV_UNLIKELY(decoder->importer->raw)) vv_read_raw_bundle(packet, bundle->cpu);
  if (size)
    memcpy(vv_decoder_append(decoder, size), scratch->kernel_events.items + bundle->start, size);
  if (bundle->has_switches) rank_streams(decoder->importer, bundle->cpu, VV_KIND_COMPACT_SWITCH);
  if (bundle->has_wakings) rank_streams(decoder->importer, bundle->cpu, VV_KIND_COMPACT_WAKING);
  if (bundle->has_other_events) rank_streams(decoder->importer, bundle->cpu, VV_KIND_KERNEL);
  if (bundle->has_symbols) name_kernel_functions(packet, mark);
  if (bundle->follows_loss) note_loss(packet, bundle, mark);

  uint32_t clock = clock_of_bundle(packet, bundle);
  note_start_of_cpu(packet, bundle, clock);
  int64_t latest_ts = bundle->latest_ts;
  if (decoder->importer->origins && latest_ts != VV_NO_TIME) emit_bundle_origin(packet, latest_ts);
  if (latest_ts != VV_NO_TIME && vv_clock_convert(clocks, clock, &latest_ts))
    vv_note_time(packet, latest_ts);
  if (bundle->clock != VV_FTRACE_CLOCK_BOOT || clocks->trace_clock_id != VV_CLOCK_BOOTTIME)
    vv_convert_events(packet, mark, clock);
}

static void read_cpu_stats(vv_packet *packet, vv_text message, bool is_end) {
  vv_proto_field in[VV_CPU_STATS_READ_EVENTS + 1];
  if (!vv_proto_unpack(message, in, VV_LENGTH(in)) || in[VV_CPU_STATS_CPU].value >= VV_MAX_CPUS)
    return;
  uint32_t cpu = (uint32_t)in[VV_CPU_STATS_CPU].value;
  vv_cpu_stats now = {in[VV_CPU_STATS_OVERRUN].value, in[VV_CPU_STATS_COMMIT_OVERRUN].value,
                      in[VV_CPU_STATS_DROPPED_EVENTS].value, in[VV_CPU_STATS_READ_EVENTS].value};
  vv_cpu_stats *start = &vv_vec_ensure(&packet->reader->cpus, cpu)->at_start;
  if (!is_end) {
    *start = now;
    return;
  }
  vv_stats *stats = &packet->decoder->importer->trace->stats;
  vv_stats_set_indexed(stats, VV_STAT_ftrace_cpu_overrun_delta, cpu,
                       (int64_t)(now.overrun - start->overrun));
  vv_stats_set_indexed(stats, VV_STAT_ftrace_cpu_commit_overrun_delta, cpu,
                       (int64_t)(now.commit_overrun - start->commit_overrun));
  vv_stats_set_indexed(stats, VV_STAT_ftrace_cpu_dropped_events_delta, cpu,
                       (int64_t)(now.dropped - start->dropped));
  vv_stats_set_indexed(stats, VV_STAT_ftrace_cpu_read_events_delta, cpu,
                       (int64_t)(now.read - start->read));
}

void vv_read_ftrace_stats(vv_packet *packet, vv_text message) {
  vv_decoder *decoder = packet->decoder;
  vv_proto_field in[VV_FTRACE_STATS_PRESERVE_FTRACE_BUFFER + 1];
  vv_proto_unpack(message, in, VV_LENGTH(in));
  bool is_end = in[VV_FTRACE_STATS_PHASE].value == VV_FTRACE_PHASE_END;
  packet->reader->keeps_old_kernel_events |= in[VV_FTRACE_STATS_PRESERVE_FTRACE_BUFFER].value != 0;
  decoder->text.count = 0;
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number == VV_FTRACE_STATS_CPU_STATS) read_cpu_stats(packet, field.bytes, is_end);
    const char *problem = field.number == VV_FTRACE_STATS_UNKNOWN_EVENTS  ? "Ftrace event unknown"
                          : field.number == VV_FTRACE_STATS_FAILED_EVENTS ? "Ftrace event failed"
                          : field.number == VV_FTRACE_STATS_ATRACE_ERRORS ? "Atrace failures"
                                                                          : NULL;
    if (is_end || !problem || !field.bytes.size) continue;
    vv_buffer_printf(&decoder->text, "%s: %.*s\n", problem, VV_TEXT_ARGS(field.bytes));
    vv_decoder_count(decoder, VV_STAT_ftrace_setup_errors);
  }
  if (!decoder->text.count) return;
  vv_decoder_set_metadata(decoder, "ftrace_setup_errors",
                          vv_decoder_string(decoder, vv_buffer_text(&decoder->text)), 0);
}
