// The part of a line after the event's name.
#include "import/atrace.h"
#include "import/kernel_events.h"
#include "import/task_state.h"
#include "import/text/line.h"

// The word after `key`, which ends in '=' and begins a word. Absent if there is none.
static vv_text value_of(vv_text details, const char *key) {
  for (vv_text word; details.size;) {
    word = vv_text_split(&details, ' ');
    if (vv_text_consume(&word, key)) return word;
  }
  return (vv_text){0};
}

// Decimal, or hexadecimal after 0x.
static bool number_of(vv_text details, const char *key, uint64_t *value) {
  vv_text text = value_of(details, key);
  return vv_text_starts(text, "0x") ? vv_text_to_hex(text, value)
                                    : vv_text_to_int(text, (int64_t *)value);
}

// Removes everything up to and including `after`, and gives what came before. Names hold spaces.
VV_INLINE bool take_until(vv_text *rest, const char *after, vv_text *taken) {
  for (size_t size = 0; size < rest->size; size++) {
    vv_text tail = vv_text_skip(*rest, size);
    if (*tail.data != *after || !vv_text_consume(&tail, after)) continue;
    *taken = (vv_text){rest->data, size};
    *rest = tail;
    return true;
  }
  return false;
}

typedef struct {
  vv_text comm;
  int64_t tid, priority;
} task;

// The kernel's form: comm=NAME pid=N prio=N, each key perhaps with a prefix.
#define TAKE_KEYED_TASK(rest, prefix, out)                                                       \
  (vv_text_consume(rest, prefix "comm=") && take_until(rest, " " prefix "pid=", &(out)->comm) && \
   vv_text_consume_int(rest, &(out)->tid) && vv_text_consume(rest, " " prefix "prio=") &&        \
   vv_text_consume_int(rest, &(out)->priority))

// trace-cmd's form: NAME:N [N].
static bool take_short_task(vv_text *rest, task *out) {
  vv_text before;
  if (!take_until(rest, " [", &before) || !vv_text_consume_int(rest, &out->priority) ||
      !vv_text_consume(rest, "]"))
    return false;
  const char *colon = before.size ? memrchr(before.data, ':', before.size) : NULL;
  if (!colon) return false;
  out->comm = vv_text_between(before.data, colon);
  return vv_text_to_int(vv_text_between(colon + 1, vv_text_end(before)), &out->tid);
}

// Letters such as D|K, or the kernel's bits as a number.
VV_INLINE vv_string state_of(vv_decoder *decoder, vv_text written) {
  char letters[VV_TASK_STATE_SIZE];
  int64_t raw;
  if (vv_text_to_int(written, &raw)) {
    vv_task_state_name((uint16_t)raw, vv_task_state_guess_kernel((uint16_t)raw), letters);
    return vv_decoder_literal(decoder, letters);
  }
  if (written.size <= 2) return vv_decoder_intern(decoder, written);
  size_t size = 0;
  for (size_t i = 0; i < written.size && size < sizeof letters; i++) {
    if (written.data[i] != '|') letters[size++] = written.data[i];
  }
  return vv_decoder_string(decoder, (vv_text){letters, size});
}

static bool decode_switch(vv_decoder *decoder, vv_event origin, vv_text rest) {
  task prev, next;
  bool is_keyed = vv_text_starts(rest, "prev_comm=");
  if (!(is_keyed ? TAKE_KEYED_TASK(&rest, "prev_", &prev) && vv_text_consume(&rest, " prev_state=")
                 : take_short_task(&rest, &prev) && vv_text_consume(&rest, " "))) {
    return false;
  }
  vv_text state;
  if (!take_until(&rest, " ", &state) || !state.size) return false;
  vv_text_consume(&rest, "==> ");
  if (!(is_keyed ? TAKE_KEYED_TASK(&rest, "next_", &next) : take_short_task(&rest, &next)))
    return false;
  origin.subject = (uint32_t)next.tid;
  vv_compact_switch compact = {vv_event_as(origin, VV_KIND_SWITCH, 0),
                               vv_decoder_intern(decoder, next.comm), 0, (int16_t)next.priority};
  VV_EMIT(decoder, vv_switch, compact, (uint32_t)prev.tid, vv_decoder_intern(decoder, prev.comm),
          state_of(decoder, state));
  return true;
}

static bool decode_waking(vv_decoder *decoder, vv_event origin, vv_text rest) {
  task woken;
  bool is_sound = vv_text_consume(&rest, "comm=") ? take_until(&rest, " pid=", &woken.comm) &&
                                                        vv_text_consume_int(&rest, &woken.tid)
                                                  : take_short_task(&rest, &woken);
  if (is_sound) vv_emit_task_change(decoder, origin, VV_WAKE, (uint64_t)woken.tid, woken.comm);
  return is_sound;
}

// trace-cmd, and kernels that cannot name the function, put where it was written from in front.
static void decode_print(vv_decoder *decoder, vv_event origin, vv_text details) {
  vv_text rest = details, caller = vv_text_split(&rest, ' ');
  bool has_caller = rest.data && vv_text_ends(caller, ":") &&
                    !memchr(caller.data, '|', caller.size) &&
                    !vv_text_is(caller, "trace_event_clock_sync:");
  vv_decode_marker(decoder, origin, has_caller ? vv_text_trim(rest) : details);
}

static bool decode_lifetime(vv_decoder *decoder, const vv_ftrace_line *line, vv_task_action action,
                            const char *key) {
  uint64_t tid;
  if (!number_of(line->details, key, &tid)) return false;
  vv_emit_task_change(decoder, line->origin, action, tid, (vv_text){0});
  return true;
}

static bool decode_cpu_counter(vv_decoder *decoder, const vv_ftrace_line *line,
                               vv_kernel_action action) {
  uint64_t state, cpu;
  if (!number_of(line->details, "state=", &state) || !number_of(line->details, "cpu_id=", &cpu) ||
      cpu >= VV_MAX_CPUS)
    return false;
  vv_emit_kernel_event(decoder, line->origin, action, (uint32_t)state, cpu, 0);
  return true;
}

static bool decode_blocked_reason(vv_decoder *decoder, const vv_ftrace_line *line) {
  uint64_t tid, io_wait;
  if (!number_of(line->details, "pid=", &tid) || !number_of(line->details, "iowait=", &io_wait))
    return false;
  vv_event origin = line->origin;
  origin.subject = (uint32_t)tid;
  vv_emit_kernel_event(decoder, origin, VV_BLOCKED_REASON, 0, io_wait,
                       vv_decoder_string(decoder, value_of(line->details, "caller=")));
  return true;
}

static bool decode_work(vv_decoder *decoder, const vv_ftrace_line *line) {
  vv_text function = line->details, before;
  if (!take_until(&function, "function ", &before)) function = value_of(line->details, "function=");
  vv_emit_kernel_event(decoder, line->origin, VV_WORK_BEGIN, 0, 0,
                       vv_decoder_string(decoder, function));
  return true;
}

static bool decode_binder(vv_decoder *decoder, const vv_ftrace_line *line,
                          vv_binder_action action) {
  vv_text details = line->details;
  uint64_t id = 0, node = 0, pid = 0, tid = 0, is_reply = 0, flags = 0, code = 0, data_size = 0,
           offsets_size = 0;
  bool is_sound = true;
  if (action == VV_BINDER_CALL || action == VV_BINDER_RECEIVE)
    is_sound = number_of(details, "transaction=", &id);
  if (action == VV_BINDER_CALL) {
    is_sound &= number_of(details, "dest_node=", &node) && number_of(details, "dest_proc=", &pid) &&
                number_of(details, "dest_thread=", &tid) &&
                number_of(details, "reply=", &is_reply) && number_of(details, "flags=", &flags) &&
                number_of(details, "code=", &code);
  } else if (action == VV_BINDER_ALLOCATE) {
    is_sound = number_of(details, "data_size=", &data_size) &&
               number_of(details, "offsets_size=", &offsets_size);
  } else if (action == VV_BINDER_RETURN) {
    is_sound = number_of(details, "cmd=", &code);
  }
  if (!is_sound) return false;
  VV_EMIT(decoder, vv_binder_event,
          vv_event_as(line->origin, VV_KIND_BINDER, is_reply == 1 ? VV_BINDER_REPLY : action),
          (int32_t)id, (int32_t)node, (uint32_t)pid, (uint32_t)tid, (uint32_t)flags, (uint32_t)code,
          data_size, offsets_size);
  return true;
}

// Sizes may end in B, and newer kernels name the member.
static bool decode_resident_size(vv_decoder *decoder, const vv_ftrace_line *line) {
  static const char *const MEMBERS[] = {"MM_FILEPAGES", "MM_ANONPAGES", "MM_SWAPENTS",
                                        "MM_SHMEMPAGES"};
  vv_resident_size change = {0};
  vv_text size = value_of(line->details, "size=");
  if (!vv_text_consume_int(&size, &change.bytes)) return false;
  if (!number_of(line->details, "member=", &change.member)) {
    vv_text type = value_of(line->details, "type=");
    while (!vv_text_is(type, MEMBERS[change.member])) {
      if (++change.member == VV_LENGTH(MEMBERS)) return false;
    }
  }
  uint64_t space, is_writers;
  if (number_of(line->details, "mm_id=", &space) &&
      number_of(line->details, "curr=", &is_writers)) {
    change.address_space = (uint32_t)space;
    change.is_writers = is_writers ? VV_YES : VV_NO;
  }
  vv_emit_resident_size(decoder, line->origin, &change);
  return true;
}

static bool decode_oom_score(vv_decoder *decoder, const vv_ftrace_line *line) {
  uint64_t tid, score;
  if (!number_of(line->details, "pid=", &tid) ||
      !number_of(line->details, "oom_score_adj=", &score))
    return false;
  vv_event origin = line->origin;
  origin.subject = (uint32_t)tid;
  vv_emit_kernel_sample(decoder, origin, VV_FAMILY_thread_oom_score,
                        vv_decoder_literal(decoder, "oom_score_adj"), (int16_t)score);
  return true;
}

static bool decode_frequency_limits(vv_decoder *decoder, const vv_ftrace_line *line) {
  vv_text details = line->details;
  uint64_t cpu, lowest, highest;
  return number_of(details, "cpu_id=", &cpu) &&
         (number_of(details, "min=", &lowest) || number_of(details, "min_freq=", &lowest)) &&
         (number_of(details, "max=", &highest) || number_of(details, "max_freq=", &highest)) &&
         vv_emit_frequency_limits(decoder, line->origin, cpu, lowest, highest);
}

static const struct device_event {
  const char *name, *device_key, *value_key;  // an empty key finds the first word
  vv_counter_family family;
} DEVICE_EVENTS[] = {
    {"clock_set_rate", "", "state=", VV_FAMILY_clock_frequency},
    {"clock_enable", "", "state=", VV_FAMILY_clock_state},
    {"clock_disable", "", "state=", VV_FAMILY_clock_state},
    {"thermal_temperature", "thermal_zone=", "temp=", VV_FAMILY_thermal_temperature},
    {"cdev_update", "type=", "target=", VV_FAMILY_cooling_device_counter},
};

// False also for any other event, and for a vendor's own form of one of these.
static bool decode_counter(vv_decoder *decoder, const vv_ftrace_line *line) {
  if (vv_text_is(line->name, "rss_stat") || vv_text_is(line->name, "rss_stat_throttled"))
    return decode_resident_size(decoder, line);
  if (vv_text_is(line->name, "oom_score_adj_update")) return decode_oom_score(decoder, line);
  if (vv_text_is(line->name, "cpu_frequency_limits")) return decode_frequency_limits(decoder, line);
  for (size_t i = 0; i < VV_LENGTH(DEVICE_EVENTS); i++) {
    const struct device_event *event = &DEVICE_EVENTS[i];
    uint64_t value;
    if (!vv_text_is(line->name, event->name) || !number_of(line->details, event->value_key, &value))
      continue;
    vv_text device = value_of(line->details, event->device_key);
    vv_text_consume(&device, "name=");
    vv_emit_device_sample(decoder, line->origin, event->family, device, (double)(int64_t)value);
    return true;
  }
  return false;
}

static bool decode_rare(vv_decoder *decoder, const vv_ftrace_line *line) {
  static const char *const BINDER_EVENTS[] = {
      [VV_BINDER_CALL] = "binder_transaction",
      [VV_BINDER_RECEIVE] = "binder_transaction_received",
      [VV_BINDER_ALLOCATE] = "binder_transaction_alloc_buf",
      [VV_BINDER_RETURN] = "binder_return",
      [VV_BINDER_LOCK] = "binder_lock",
      [VV_BINDER_LOCKED] = "binder_locked",
      [VV_BINDER_UNLOCK] = "binder_unlock",
  };
  vv_text name = line->name;
  if (vv_text_is(name, "cpu_idle")) return decode_cpu_counter(decoder, line, VV_CPU_IDLE);
  if (vv_text_is(name, "cpu_frequency")) return decode_cpu_counter(decoder, line, VV_CPU_FREQUENCY);
  if (vv_text_is(name, "sched_blocked_reason")) return decode_blocked_reason(decoder, line);
  if (vv_text_is(name, "workqueue_execute_start")) return decode_work(decoder, line);
  if (vv_text_is(name, "sched_process_exit"))
    return decode_lifetime(decoder, line, VV_EXIT, "pid=");
  if (vv_text_is(name, "sched_process_free"))
    return decode_lifetime(decoder, line, VV_FREE, "pid=");
  if (vv_text_is(name, "task_newtask"))
    return decode_lifetime(decoder, line, VV_REUSE_IF_EXITED, "pid=");
  if (vv_text_is(name, "sched_process_fork"))
    return decode_lifetime(decoder, line, VV_REUSE_IF_EXITED, "child_pid=");
  for (unsigned action = 0; vv_text_starts(name, "binder_") && action < VV_LENGTH(BINDER_EVENTS);
       action++) {
    if (BINDER_EVENTS[action] && vv_text_is(name, BINDER_EVENTS[action]))
      return decode_binder(decoder, line, action);
  }
  if (vv_text_is(name, "workqueue_execute_end")) {
    vv_emit_kernel_event(decoder, line->origin, VV_WORK_END, 0, 0, 0);
  } else if (vv_text_is(name, "print") || vv_text_is(name, "bprint") || vv_text_is(name, "0")) {
    decode_print(decoder, line->origin, line->details);
  } else if (!decode_counter(decoder, line)) {
    vv_decoder_count(decoder, VV_STAT_ftrace_events_unsupported);
  }
  return true;
}

bool vv_decode_ftrace_details(vv_decoder *decoder, const vv_ftrace_line *line) {
  if (VV_UNLIKELY(decoder->importer->raw)) vv_decode_raw_line(decoder, line);
  if (vv_text_is(line->name, "sched_switch"))
    return decode_switch(decoder, line->origin, line->details);
  if (vv_text_is(line->name, "sched_waking"))
    return decode_waking(decoder, line->origin, line->details);
  if (!vv_text_is(line->name, "tracing_mark_write")) return decode_rare(decoder, line);
  vv_decode_marker(decoder, line->origin, line->details);
  return true;
}
