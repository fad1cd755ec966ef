// A bundle of one CPU's kernel events, with its scheduling in parallel arrays.
#include "import/proto/scan.h"
#include "wire/fields/ftrace.h"

enum { IN_HARD_OR_SOFT_IRQ = 0x18 };

static bool is_spent(const vv_proto_reader *column) {
  return column->at == column->end && !column->malformed;
}

static bool decode_switches(vv_decoder *decoder, vv_compact_columns in, vv_bundle *bundle) {
  const vv_proto_scratch *scratch = decoder->scratch;
  vv_proto_reader times = in[VV_COMPACT_SWITCH_TIMESTAMP],
                  states = in[VV_COMPACT_SWITCH_PREV_STATE], tids = in[VV_COMPACT_SWITCH_NEXT_PID],
                  priorities = in[VV_COMPACT_SWITCH_NEXT_PRIO],
                  comms = in[VV_COMPACT_SWITCH_NEXT_COMM_INDEX];
  uint64_t ts = 0;
  for (uint64_t delta, state, tid, priority, comm; vv_proto_varint(&times, &delta);) {
    if (!vv_proto_varint(&states, &state) || !vv_proto_varint(&tids, &tid) ||
        !vv_proto_varint(&priorities, &priority) || !vv_proto_varint(&comms, &comm) ||
        comm >= scratch->comms.count) {
      return false;
    }
    ts += delta;
    VV_EMIT(decoder, vv_compact_switch,
            {(int64_t)ts, (uint32_t)tid, bundle->cpu, VV_KIND_COMPACT_SWITCH, 0},
            scratch->comms.items[comm], (uint16_t)state, (int16_t)priority);
  }
  if (ts) bundle->latest_ts = VV_MAX(bundle->latest_ts, (int64_t)ts);
  return is_spent(&times) && is_spent(&tids);
}

static bool decode_wakings(vv_decoder *decoder, vv_compact_columns in, vv_bundle *bundle) {
  vv_proto_reader times = in[VV_COMPACT_WAKING_TIMESTAMP], tids = in[VV_COMPACT_WAKING_PID],
                  all_flags = in[VV_COMPACT_WAKING_COMMON_FLAGS];
  uint64_t ts = 0;
  for (uint64_t delta, tid; vv_proto_varint(&times, &delta);) {
    if (!vv_proto_varint(&tids, &tid)) return false;
    uint64_t flags = 0;
    vv_proto_varint(&all_flags, &flags);
    ts += delta;
    VV_EMIT(decoder, vv_event, (int64_t)ts, (uint32_t)tid, bundle->cpu, VV_KIND_COMPACT_WAKING,
            (flags & IN_HARD_OR_SOFT_IRQ) != 0);
  }
  if (ts) bundle->latest_ts = VV_MAX(bundle->latest_ts, (int64_t)ts);
  return is_spent(&times) && is_spent(&tids);
}

bool vv_open_compact_sched(vv_decoder *decoder, vv_text message, vv_compact_columns in) {
  vv_proto_scratch *scratch = decoder->scratch;
  scratch->comms.count = 0;
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number == VV_COMPACT_INTERN_TABLE) {
      vv_vec_push(&scratch->comms, vv_decoder_intern(decoder, field.bytes));
    } else if (field.number <= VV_COMPACT_WAKING_COMMON_FLAGS) {
      in[field.number] = vv_proto_read(field.bytes);
    }
  }
  return !reader.malformed;
}

static void decode_compact_sched(vv_decoder *decoder, vv_text message, vv_bundle *bundle) {
  vv_compact_columns in = {0};
  bool is_whole = vv_open_compact_sched(decoder, message, in);
  bundle->has_switches = !is_spent(&in[VV_COMPACT_SWITCH_TIMESTAMP]);
  bundle->has_wakings = !is_spent(&in[VV_COMPACT_WAKING_TIMESTAMP]);
  bool wakings_fit = decode_wakings(decoder, in, bundle);
  if (!decode_switches(decoder, in, bundle) || !wakings_fit || !is_whole) {
    vv_decoder_reject(decoder, VV_STAT_compact_sched_has_parse_errors, message.data);
  }
}

bool vv_decode_bundle(vv_decoder *decoder, vv_text message, vv_bundle *bundle) {
  vv_proto_field cpu = vv_proto_find(message, VV_BUNDLE_CPU);
  if (!cpu.number || cpu.value >= VV_MAX_CPUS) return false;
  bundle->cpu = (uint16_t)cpu.value;
  vv_text compact_sched = {0};
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    switch (field.number) {
      case VV_BUNDLE_EVENT: {
        bundle->has_other_events = true;
        int64_t ts = vv_decode_ftrace_event(decoder, field.bytes, bundle);
        bundle->latest_ts = VV_MAX(bundle->latest_ts, ts);
        break;
      }
      case VV_BUNDLE_COMPACT_SCHED:
        compact_sched = field.bytes;
        break;
      case VV_BUNDLE_LOST_EVENTS:
        bundle->follows_loss = field.value;
        break;
      case VV_BUNDLE_FTRACE_CLOCK:
        if (field.value == VV_FTRACE_CLOCK_UNKNOWN || field.value > VV_FTRACE_CLOCK_MONO_RAW)
          return false;
        bundle->clock = (uint8_t)field.value;
        break;
      case VV_BUNDLE_FTRACE_TIMESTAMP:
        bundle->clock_reading = field.value;
        break;
      case VV_BUNDLE_BOOT_TIMESTAMP:
        bundle->boot_reading = field.value;
        break;
      case VV_BUNDLE_LAST_READ_EVENT_TIMESTAMP:
      case VV_BUNDLE_PREVIOUS_BUNDLE_END_TIMESTAMP:
        bundle->previous_end_ts = field.value;
        bundle->has_previous_end = true;
        break;
    }
  }
  if (reader.malformed)
    vv_decoder_reject(decoder, VV_STAT_ftrace_bundle_tokenizer_errors, (const char *)reader.at);
  if (compact_sched.data) decode_compact_sched(decoder, compact_sched, bundle);
  return true;
}
