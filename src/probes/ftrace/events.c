#include "probes/ftrace/events.h"

#include <stdio.h>

#include "probes/kernel/bundle_rows.h"

// The fields that every record begins with.
enum { TYPE_AT = 0, FLAGS_AT = 2, TID_AT = 4, COMMON_SIZE = 8 };
enum { MOST_NUMBERED_FIELDS = 8 };

typedef struct vv_event_layout {
  const struct tep_event *format;
  uint32_t kind;  // a field of FtraceEvent
  size_t size;    // of the fixed part
  bool is_compact;
  vv_kernel_field *fields[MOST_NUMBERED_FIELDS + 1];  // by Perfetto's number
  int offsets[MOST_NUMBERED_FIELDS + 1];
} event_layout;

static const struct {
  const char *name;
  uint32_t kind;
  const char *fields;
} MESSAGES[] = {
#define EVENT(name, kind, fields) {name, kind, fields},
#include "wire/fields/ftrace_events.def"
#undef EVENT
};

static void number_fields(event_layout *layout, const char *names) {
  vv_text rest = vv_text_of(names);
  for (size_t number = 1; rest.size; number++) {
    vv_text name = vv_text_split(&rest, ' ');
    for (vv_kernel_field *field = layout->format->format.fields; field; field = field->next) {
      if (!vv_text_is(name, field->name)) continue;
      layout->fields[number] = field;
      layout->offsets[number] = field->offset;
    }
  }
}

// Whether the fields have the sizes that the fast path reads; 0 is for one that it does not.
static bool has_sizes(const event_layout *layout, const int *sizes, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (sizes[i] && (!layout->fields[i + 1] || layout->fields[i + 1]->size < sizes[i]))
      return false;
  }
  return true;
}

static bool is_compact(const event_layout *layout) {
  static const int SWITCH[] = {VV_COMM_SIZE, 4, 4, 4, VV_COMM_SIZE, 4, 4};
  static const int WAKING[] = {VV_COMM_SIZE, 4, 4, 0, 4};
  return (layout->kind == VV_FTRACE_SCHED_SWITCH && has_sizes(layout, SWITCH, VV_LENGTH(SWITCH))) ||
         (layout->kind == VV_FTRACE_SCHED_WAKING && has_sizes(layout, WAKING, VV_LENGTH(WAKING)));
}

bool vv_ftrace_events_learn(vv_ftrace_events *events, const char *group, const char *format) {
  // It also gives the event when only its print format is beyond it, as some always are.
  struct tep_event *event = NULL;
  tep_parse_format(events->formats, &event, format, strlen(format), group);
  if (!event || event->id < 0 || event->id > UINT16_MAX) return false;
  event_layout **slot = vv_vec_ensure(&events->layouts, event->id);
  if (*slot) return true;
  event_layout *layout = *slot = vv_alloc(1, sizeof *layout);
  *layout = (event_layout){.format = event, .kind = VV_FTRACE_GENERIC, .size = COMMON_SIZE};
  for (vv_kernel_field *field = event->format.fields; field; field = field->next) {
    layout->size = VV_MAX(layout->size, (size_t)field->offset + (size_t)field->size);
  }
  char name[256];
  snprintf(name, sizeof name, "%s/%s", group, event->name);
  for (size_t i = 0; i < VV_LENGTH(MESSAGES); i++) {
    if (strcmp(name, MESSAGES[i].name) != 0) continue;
    layout->kind = MESSAGES[i].kind;
    number_fields(layout, MESSAGES[i].fields);
  }
  layout->is_compact = is_compact(layout);
  return true;
}

// Its id may pass to another thread, and after an exec its process has another name.
static void note_changed_task(const event_layout *layout, vv_bundler *bundler, vv_text record) {
  uint32_t number = layout->kind == VV_FTRACE_TASK_NEWTASK         ? VV_NEWTASK_PID
                    : layout->kind == VV_FTRACE_TASK_RENAME        ? VV_RENAME_PID
                    : layout->kind == VV_FTRACE_SCHED_PROCESS_FREE ? VV_PROCESS_FREE_PID
                                                                   : 0;
  if (!number) return;
  uint32_t tid =
      vv_load32(record.data + (layout->fields[number] ? layout->offsets[number] : TID_AT));
  bool has_ended = layout->kind == VV_FTRACE_SCHED_PROCESS_FREE;
  (has_ended ? vv_process_tree_forget : vv_process_tree_renew)(&bundler->processes, tid);
}

VV_NOINLINE static void put_event(vv_ftrace_events *events, const event_layout *layout,
                                  vv_bundler *bundler, uint64_t ts, vv_text record) {
  uint32_t tid = vv_load32(record.data + TID_AT);
  const vv_kernel_record fields = {record, &events->addresses};
  vv_proto_writer *out = vv_bundle_begin_event(bundler, ts, tid, layout->kind);
  if (layout->kind == VV_FTRACE_GENERIC) {
    vv_put_string(out, VV_GENERIC_EVENT_NAME, layout->format->name);
    for (vv_kernel_field *field = layout->format->format.fields; field; field = field->next) {
      vv_put_generic_field(out, field, fields);
    }
  }
  for (uint32_t number = 1; number <= MOST_NUMBERED_FIELDS; number++) {
    if (layout->fields[number]) vv_put_kernel_field(out, number, layout->fields[number], fields);
  }
  // Some kernels leave it out, as a task nearly always renames itself.
  if (layout->kind == VV_FTRACE_TASK_RENAME && !layout->fields[VV_RENAME_PID]) {
    vv_put_varint(out, VV_RENAME_PID, tid);
  }
  vv_bundle_end_event(bundler);
  note_changed_task(layout, bundler, record);
}

VV_INLINE vv_kernel_task task_in(const char *record, int comm, int tid, int priority) {
  return (vv_kernel_task){vv_load32(record + tid), (int32_t)vv_load32(record + priority),
                          record + comm};
}

VV_INLINE bool put_compact(const event_layout *layout, vv_bundler *bundler, uint64_t ts,
                           const char *record) {
  const int *at = layout->offsets;
  if (layout->kind == VV_FTRACE_SCHED_WAKING) {
    vv_kernel_task woken =
        task_in(record, at[VV_WAKING_COMM], at[VV_WAKING_PID], at[VV_WAKING_PRIO]);
    return vv_bundle_waking(bundler, ts, &woken, vv_load32(record + at[VV_WAKING_TARGET_CPU]),
                            (uint8_t)record[FLAGS_AT]);
  }
  vv_kernel_task prev =
      task_in(record, at[VV_SWITCH_PREV_COMM], at[VV_SWITCH_PREV_PID], at[VV_SWITCH_PREV_PRIO]);
  vv_kernel_task next =
      task_in(record, at[VV_SWITCH_NEXT_COMM], at[VV_SWITCH_NEXT_PID], at[VV_SWITCH_NEXT_PRIO]);
  vv_bundle_switch(bundler, ts, &prev, vv_load32(record + at[VV_SWITCH_PREV_STATE]), &next);
  return true;
}

VV_INLINE void put_record(vv_ftrace_events *events, vv_bundler *bundler, uint64_t ts,
                          vv_text record) {
  if (VV_UNLIKELY(record.size < COMMON_SIZE)) return;
  uint16_t id = (uint16_t)vv_load32(record.data + TYPE_AT);
  const event_layout *layout = id < events->layouts.count ? events->layouts.items[id] : NULL;
  if (VV_UNLIKELY(!layout || record.size < layout->size)) return;
  if (!layout->is_compact || !put_compact(layout, bundler, ts, record.data)) {
    put_event(events, layout, bundler, ts, record);
  }
}

// A page is a time, a word with its length, and entries. An entry's first word is 5 bits of type
// and 27 of time since the last one. libtraceevent's kbuffer reads this too, at four times the
// cost.
enum { PAGE_HEADER_SIZE = 16, LENGTH_MASK = (1 << 27) - 1, FOLLOWS_LOSS_BIT = 31, DELTA_BITS = 27 };
enum { LONG_RECORD = 0, PADDING = 29, LONG_DELTA = 30, ABSOLUTE_TIME = 31 };  // others are lengths

uint64_t vv_ftrace_write_page(vv_ftrace_events *events, vv_bundler *bundler, vv_text page) {
  if (page.size < PAGE_HEADER_SIZE) return UINT64_MAX;
  uint64_t ts = vv_load64(page.data);
  uint32_t length = vv_load32(page.data + sizeof ts);
  vv_text rest = vv_text_skip(page, PAGE_HEADER_SIZE);
  rest.size = VV_MIN(rest.size, length & LENGTH_MASK);
  if (length >> FOLLOWS_LOSS_BIT) vv_bundle_loss(bundler);
  while (rest.size >= 8) {
    uint32_t type = vv_load32(rest.data) & 31, delta = vv_load32(rest.data) >> 5;
    size_t start = 4, end = 4 + 4 * (size_t)type;
    ts += delta;
    if (VV_UNLIKELY(type == LONG_RECORD || type >= PADDING)) {
      uint64_t second = vv_load32(rest.data + 4);
      if (type == PADDING && !delta) break;
      if (type == LONG_DELTA) ts += second << DELTA_BITS;
      if (type == ABSOLUTE_TIME) ts = second << DELTA_BITS | delta;  // 59 bits last 18 years
      end = type > PADDING ? 8 : 4 + second;
      start = type == LONG_RECORD ? 8 : end;
    }
    if (VV_UNLIKELY(end > rest.size || end < 8)) {
      vv_bundle_loss(bundler);
      break;
    }
    put_record(events, bundler, ts, (vv_text){rest.data + start, end - start});
    rest = vv_text_skip(rest, end);
  }
  return ts;
}

void vv_ftrace_events_free(vv_ftrace_events *events) {
  VV_EACH (layout, &events->layouts) free(*layout);
  vv_vec_free(&events->layouts);
  vv_kernel_addresses_free(&events->addresses);
  tep_free(events->formats);
}
