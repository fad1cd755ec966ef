#include "rewrite/redact.h"

#include "analysis/process_names.h"
#include "rewrite/listing.h"
#include "rewrite/ownership.h"
#include "rewrite/used_strings.h"
#include "wire/fields/ftrace.h"
#include "wire/fields/packet.h"
#include "wire/fields/track_event.h"

typedef struct {
  const vv_rewrite_io *io;
  vv_process_choice app;
  vv_original original;
  vv_ownership owners;
  vv_sieve sieve;
  vv_used_strings strings;
  bool needs_listing;
} redaction;

// Gets each field of a message that is not a number, and writes what may stay of it.
typedef void text_rule(redaction *self, const vv_proto_field *field);

// Copies the numbers of a message. With no rule, that is all.
static void put_message(redaction *self, const vv_proto_field *message, text_rule *rule) {
  vv_proto_writer *out = &self->sieve.out;
  size_t begun = vv_put_begin(out, message->number);
  vv_proto_reader reader = vv_proto_read(message->bytes);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.type != VV_WIRE_BYTES) {
      vv_put_field(out, &field);
    } else if (rule) {
      rule(self, &field);
    }
  }
  vv_put_end(out, begun);
}

static void keep_numbers(redaction *self, const vv_proto_field *field) {
  put_message(self, field, NULL);
}

static void keep_all(redaction *self, const vv_proto_field *field) {
  vv_put_field(&self->sieve.out, field);
}

// NULL if the event is to go.
static text_rule *rule_for_kernel_event(redaction *self, vv_text event,
                                        const vv_proto_field *payload) {
  bool is_own = vv_is_marked(&self->original, self->owners.own, event);
  switch (payload->number) {
    case VV_FTRACE_SCHED_SWITCH:
    case VV_FTRACE_SCHED_WAKING:
    case VV_FTRACE_SCHED_WAKEUP:
    case VV_FTRACE_TASK_NEWTASK:
    case VV_FTRACE_SCHED_PROCESS_FREE:
    case VV_FTRACE_CPU_FREQUENCY:
    case VV_FTRACE_CPU_IDLE:
      return keep_numbers;
    case VV_FTRACE_BINDER_TRANSACTION:
    case VV_FTRACE_BINDER_TRANSACTION_RECEIVED:
    case VV_FTRACE_BINDER_TRANSACTION_ALLOC_BUF:
    case VV_FTRACE_BINDER_RETURN:
    case VV_FTRACE_DIRECT_RECLAIM_BEGIN:
    case VV_FTRACE_DIRECT_RECLAIM_END:
    case VV_FTRACE_FENCE_WAIT_START:
    case VV_FTRACE_FENCE_WAIT_END:
      return is_own ? keep_numbers : NULL;
    case VV_FTRACE_PRINT:
      return is_own ? keep_all : NULL;
    case VV_FTRACE_SCHED_BLOCKED_REASON:
      if (!vv_owns_tid(&self->owners, (int64_t)vv_proto_find(payload->bytes, VV_BLOCKED_PID).value))
        return NULL;
      vv_use_interned(&self->strings, VV_INTERNED_KERNEL_SYMBOLS,
                      vv_proto_find(payload->bytes, VV_BLOCKED_CALLER).value);
      return keep_numbers;
    default:
      return NULL;
  }
}

static void redact_kernel_event(redaction *self, const vv_proto_field *event) {
  vv_proto_field payload = {0};
  size_t payload_count = 0;
  vv_proto_reader reader = vv_proto_read(event->bytes);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.type == VV_WIRE_BYTES) payload = field, payload_count++;
  }
  text_rule *rule = payload_count == 1 ? rule_for_kernel_event(self, event->bytes, &payload) : NULL;
  if (rule) put_message(self, event, rule);
}

// The names of threads are blanked in place, which leaves the columns as they are.
static void in_compact_sched(redaction *self, const vv_proto_field *field) {
  if (field->number == VV_COMPACT_INTERN_TABLE) {
    vv_put_string(&self->sieve.out, field->number, "");
  } else if (field->number <= VV_COMPACT_WAKING_COMMON_FLAGS) {
    keep_all(self, field);
  }
}

static void in_bundle(redaction *self, const vv_proto_field *field) {
  if (field->number == VV_BUNDLE_EVENT) redact_kernel_event(self, field);
  if (field->number == VV_BUNDLE_COMPACT_SCHED) put_message(self, field, in_compact_sched);
}

static void in_ftrace_stats(redaction *self, const vv_proto_field *field) {
  if (field->number == VV_FTRACE_STATS_CPU_STATS) keep_numbers(self, field);
}

static void in_utsname(redaction *self, const vv_proto_field *field) {
  if (field->number != VV_UTSNAME_VERSION && field->number <= VV_UTSNAME_MACHINE)
    keep_all(self, field);
}

static void in_system_info(redaction *self, const vv_proto_field *field) {
  if (field->number == VV_SYSTEM_INFO_UTSNAME) put_message(self, field, in_utsname);
  if (field->number == VV_SYSTEM_INFO_ANDROID_BUILD_FINGERPRINT) keep_all(self, field);
}

static void in_event_defaults(redaction *self, const vv_proto_field *field) {
  if (field->number == VV_EVENT_DEFAULTS_EXTRA_COUNTER_TRACK_UUIDS ||
      field->number == VV_EVENT_DEFAULTS_EXTRA_DOUBLE_COUNTER_TRACK_UUIDS)
    keep_all(self, field);
}

static void in_defaults(redaction *self, const vv_proto_field *field) {
  if (field->number == VV_PACKET_DEFAULTS_TRACK_EVENT) put_message(self, field, in_event_defaults);
}

static void in_trigger(redaction *self, const vv_proto_field *field) {
  if (field->number == VV_TRIGGER_PACKET_NAME) keep_all(self, field);
}

static void in_packages(redaction *self, const vv_proto_field *package) {
  const vv_trace *trace = self->original.trace;
  vv_text wanted = vv_proto_find(package->bytes, VV_PACKAGE_INFO_NAME).bytes;
  for (uint32_t upid = 0; wanted.size && upid < trace->processes.count; upid++) {
    if (!self->owners.processes[upid]) continue;
    vv_text name = vv_trace_text(trace, trace->processes.items[upid].name);
    if (vv_text_equal(vv_text_split(&name, ':'), wanted)) return keep_all(self, package);
  }
}

static void in_name_table(redaction *self, const vv_proto_field *entry) {
  vv_string name = vv_strings_find(&self->original.trace->strings,
                                   vv_proto_find(entry->bytes, VV_MAP_ENTRY_VALUE).bytes);
  if (name && self->owners.names[name]) keep_all(self, entry);
}

static void in_translations(redaction *self, const vv_proto_field *table) {
  if (table->number == VV_TRANSLATION_SLICE_NAME ||
      table->number == VV_TRANSLATION_PROCESS_TRACK_NAME)
    put_message(self, table, in_name_table);
}

static void redact_payload(redaction *self, const vv_proto_field *payload, bool owns_sequence) {
  const vv_split_packet *packet = &self->sieve.packet;
  switch (payload->number) {
    case VV_PACKET_TRACK_EVENT: {
      bool is_kept = owns_sequence || vv_owns_payload(&self->owners, packet, payload);
      if (is_kept && !owns_sequence) vv_use_strings_of_event(&self->strings, payload->bytes);
      return vv_sieve_event(&self->sieve, payload->bytes, is_kept);
    }
    case VV_PACKET_TRACK_DESCRIPTOR:
    case VV_PACKET_THREAD_DESCRIPTOR:
    case VV_PACKET_PROCESS_DESCRIPTOR:
      if (vv_owns_payload(&self->owners, packet, payload)) keep_all(self, payload);
      return;
    case VV_PACKET_FRAME_TIMELINE_EVENT:
      if (vv_is_marked(&self->original, self->owners.own, packet->bytes)) keep_all(self, payload);
      return;
    case VV_PACKET_FTRACE_EVENTS:
      self->needs_listing = true;
      return put_message(self, payload, in_bundle);
    case VV_PACKET_PROCESS_TREE:
      self->needs_listing = true;
      return;
      // clang-format off
    case VV_PACKET_CLOCK_SNAPSHOT:
    case VV_PACKET_TRACE_STATS:            return put_message(self, payload, keep_numbers);
    case VV_PACKET_SERVICE_EVENT:
    case VV_PACKET_TRACE_UUID:             return put_message(self, payload, NULL);
    case VV_PACKET_TRIGGER:
    case VV_PACKET_CLONE_SNAPSHOT_TRIGGER: return put_message(self, payload, in_trigger);
    case VV_PACKET_DEFAULTS:               return put_message(self, payload, in_defaults);
    case VV_PACKET_FTRACE_STATS:           return put_message(self, payload, in_ftrace_stats);
    case VV_PACKET_SYSTEM_INFO:            return put_message(self, payload, in_system_info);
    case VV_PACKET_PACKAGES_LIST:          return put_message(self, payload, in_packages);
    case VV_PACKET_TRANSLATION_TABLE:      return put_message(self, payload, in_translations);
      // clang-format on
  }
  bool is_custom = payload->number >= VV_PACKET_FIRST_CUSTOM ||
                   payload->number == VV_PACKET_EXTENSION_DESCRIPTOR ||
                   payload->number == VV_PACKET_INTERNED_DATA;
  if (is_custom && owns_sequence) keep_all(self, payload);
}

static void redact_packet(redaction *self, bool owns_sequence) {
  vv_sieve *sieve = &self->sieve;
  const vv_split_packet *packet = &sieve->packet;
  vv_sieve_begin_packet(sieve);
  self->strings.scope = vv_pack(packet->sequence_id, sieve->deltas.current->state_number);
  if (packet->has_interned_data && !owns_sequence) {
    VV_EACH (payload, &packet->payloads) {
      if (payload->number == VV_PACKET_INTERNED_DATA)
        vv_hold_interned_data(&self->strings, payload->bytes);
    }
  }
  VV_EACH (payload, &packet->payloads) redact_payload(self, payload, owns_sequence);
  vv_put_used_strings(&self->strings, &sieve->out);
}

static bool run(void *context, vv_error *error) {
  redaction *self = context;
  vv_sieve *sieve = &self->sieve;
  if (!vv_original_load(&self->original, self->io, error) ||
      !vv_find_ownership(&self->owners, &self->original, self->app, error))
    return false;
  uint32_t sequence_id = 0;
  bool owns_sequence = vv_owns_sequence(&self->owners, sequence_id);
  for (vv_sieve_start(sieve, &self->original, self->io); vv_sieve_next(sieve);) {
    if (sieve->packet.sequence_id != sequence_id) {
      sequence_id = sieve->packet.sequence_id;
      owns_sequence = vv_owns_sequence(&self->owners, sequence_id);
    }
    // The app's events on a shared sequence have strings to bring along.
    bool is_plain =
        owns_sequence || !vv_is_marked(&self->original, self->owners.own, sieve->packet.bytes);
    if (is_plain && vv_sieve_pass_lone_event(sieve, owns_sequence)) continue;
    redact_packet(self, owns_sequence);
    if (!vv_sieve_finish_packet(sieve, error)) return false;
  }
  vv_listing listing = {INT64_MIN, INT64_MAX, self->owners.processes, false};
  if (self->needs_listing) vv_put_listing(self->original.trace, &listing, &sieve->out);
  return vv_sieve_flush(sieve, error);
}

bool vv_redact_to(const vv_rewrite_io *io, vv_process_choice app, vv_error *error) {
  redaction self = {.io = io, .app = app};
  bool succeeded = vv_guard(run, &self, error);
  vv_original_free(&self.original);
  vv_ownership_free(&self.owners);
  vv_sieve_free(&self.sieve);
  vv_used_strings_free(&self.strings);
  return succeeded;
}

typedef struct {
  const char *const *items;
  size_t count;
} name_list;

static bool is_called(const vv_trace *trace, uint32_t upid, const char *wanted) {
  const vv_process *process = &trace->processes.items[upid];
  int64_t pid;
  if (vv_text_to_int(vv_text_of(wanted), &pid)) return process->pid == pid;
  if (vv_runs_program(trace, upid, vv_text_of(wanted))) return true;
  vv_text name = vv_trace_text(trace, process->name);
  return *wanted && vv_text_consume(&name, wanted) && (!name.size || *name.data == ':');
}

static bool choose_by_names(void *context, const vv_original *original, bool *is_chosen,
                            vv_error *error) {
  const name_list *names = context;
  const vv_trace *trace = original->trace;
  for (size_t i = 0; i < names->count; i++) {
    bool found = false;
    for (uint32_t upid = 1; upid < trace->processes.count; upid++) {
      if (is_called(trace, upid, names->items[i])) found = is_chosen[upid] = true;
    }
    if (!found) return vv_fail_for_unknown_process(trace, vv_text_of(names->items[i]), error);
  }
  return true;
}

bool vv_redact(const vv_rewrite_io *io, const char *const *keep, size_t keep_count,
               vv_error *error) {
  name_list names = {keep, keep_count};
  return vv_redact_to(io, (vv_process_choice){choose_by_names, &names}, error);
}
