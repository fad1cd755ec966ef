// Turns the binder driver's events into a slice on each side of a call, linked by a flow.
#include "import/trackers/flows.h"
#include "import/trackers/handlers.h"
#include "import/trackers/slices.h"

enum { ONE_WAY = 0x01 };

// What the driver returns in place of a reply.
enum { DEAD_REPLY = 0x7205, FAILED_REPLY = 0x7211, FROZEN_REPLY = 0x7212, PENDING_FROZEN = 0x7214 };

static void describe_flags(vv_buffer *text, uint32_t flags) {
  static const struct {
    uint32_t bit;
    const char *meaning;
  } MEANINGS[] = {
      {ONE_WAY, "this is a one-way call: async, no return; "},
      {0x04, "contents are the components root object; "},
      {0x08, "contents are a 32-bit status code; "},
      {0x10, "allow replies with file descriptors; "},
  };
  vv_buffer_printf(text, "0x%02x %s", flags, flags ? "" : "No Flags Set");
  for (size_t i = 0; i < VV_LENGTH(MEANINGS); i++) {
    if (flags & MEANINGS[i].bit) vv_buffer_append(text, vv_text_of(MEANINGS[i].meaning));
  }
}

static void describe_code(vv_buffer *text, uint32_t code) {
  vv_buffer_printf(text, "0x%02x Java Layer Dependent", code);
}

static vv_string described(vv_trackers *trackers, vv_map *cache, uint32_t value,
                           void (*describe)(vv_buffer *, uint32_t)) {
  uint32_t *string = vv_map_at(cache, value);
  if (*string == VV_NONE) {
    trackers->text.count = 0;
    describe(&trackers->text, value);
    *string = vv_strings_intern(&trackers->trace->strings, vv_buffer_text(&trackers->text));
  }
  return *string;
}

static vv_arg_set transaction_args(vv_trackers *trackers, const vv_binder_event *event) {
  vv_binder_tracker *self = &trackers->binder;
  vv_string flags = described(trackers, &self->flag_texts, event->flags, describe_flags);
  vv_string code = described(trackers, &self->code_texts, event->code, describe_code);
  vv_arg args[] = {
      vv_arg_of(VV_WORD(trackers, transaction_id), VV_ARG_INT, event->transaction),
      vv_arg_of(VV_WORD(trackers, destination_node), VV_ARG_INT, event->node),
      vv_arg_of(VV_WORD(trackers, destination_process), VV_ARG_INT, event->to_pid),
      vv_arg_of(VV_WORD(trackers, is_reply), VV_ARG_BOOL, event->event.detail == VV_BINDER_REPLY),
      vv_arg_of(VV_WORD(trackers, flags), VV_ARG_STRING, flags),
      vv_arg_of(VV_WORD(trackers, code), VV_ARG_STRING, code),
      vv_arg_of(VV_WORD(trackers, calling_tid), VV_ARG_UINT, event->event.subject),
  };
  return vv_args_intern(&trackers->trace->args, args, VV_LENGTH(args));
}

static void add_destination(vv_trackers *trackers, uint32_t slice, uint32_t tid) {
  uint32_t utid = vv_thread_of(trackers, tid);
  vv_string name = trackers->trace->threads.items[utid].name;
  vv_arg args[] = {vv_arg_of(VV_WORD(trackers, destination_thread), VV_ARG_INT, tid),
                   vv_arg_of(VV_WORD(trackers, destination_name), VV_ARG_STRING, name)};
  vv_slice_add_args(trackers, slice, vv_args_intern(&trackers->trace->args, args, name ? 2 : 1));
}

static vv_slice_label label_of(const vv_trackers *trackers, vv_word name, vv_arg_set args) {
  return (vv_slice_label){trackers->words[name], VV_WORD(trackers, binder), args};
}

static void replay_send(vv_trackers *trackers, const vv_binder_event *event, uint32_t track) {
  int64_t ts = event->event.ts;
  vv_binder_transaction sent = {.args = transaction_args(trackers, event),
                                .is_reply = event->event.detail == VV_BINDER_REPLY,
                                .is_one_way = event->flags & ONE_WAY};
  if (sent.is_reply) {
    sent.slice = vv_slice_end(trackers, track, ts, (vv_slice_label){.args = sent.args});
    add_destination(trackers, sent.slice, event->to_tid);
  } else if (sent.is_one_way) {
    sent.slice = vv_slice_instant(trackers, track, ts,
                                  label_of(trackers, VV_WORD_binder_async_call, sent.args));
  } else {
    sent.slice =
        vv_slice_begin(trackers, track, ts, label_of(trackers, VV_WORD_binder_call, sent.args));
  }
  vv_binder_tracker *self = &trackers->binder;
  vv_map_put(&self->in_flight, (uint32_t)event->transaction, (uint32_t)self->transactions.count);
  vv_vec_push(&self->transactions, sent);
}

static void replay_receipt(vv_trackers *trackers, const vv_binder_event *event, uint32_t track) {
  uint32_t index = vv_map_take(&trackers->binder.in_flight, (uint32_t)event->transaction);
  if (index == VV_NONE) return;
  vv_binder_transaction sent = trackers->binder.transactions.items[index];
  int64_t ts = event->event.ts;
  uint32_t slice;
  if (sent.is_reply) {
    vv_slice_end(trackers, track, ts, (vv_slice_label){0});
    return;
  }
  if (sent.is_one_way) {
    slice = vv_slice_instant(trackers, track, ts,
                             label_of(trackers, VV_WORD_binder_async_receipt, sent.args));
  } else {
    add_destination(trackers, sent.slice, event->event.subject);
    slice = vv_slice_begin(trackers, track, ts, label_of(trackers, VV_WORD_binder_reply, 0));
  }
  vv_flow_link(trackers, sent.slice, slice);
}

// The thread's call, if that is the last thing that it began.
static uint32_t waiting_call(vv_trackers *trackers, uint32_t track) {
  uint32_t slice = vv_slice_open(trackers, track, 0, 0);
  bool is_call =
      slice != VV_NONE && trackers->trace->slices.name[slice] == VV_WORD(trackers, binder_call);
  return is_call ? slice : VV_NONE;
}

static void replay_allocation(vv_trackers *trackers, const vv_binder_event *event, uint32_t track) {
  uint32_t call = waiting_call(trackers, track);
  if (call == VV_NONE) return;
  vv_arg args[] = {
      vv_arg_of(VV_WORD(trackers, data_size), VV_ARG_UINT, (int64_t)event->data_size),
      vv_arg_of(VV_WORD(trackers, offsets_size), VV_ARG_UINT, (int64_t)event->offsets_size)};
  vv_slice_add_args(trackers, call, vv_args_intern(&trackers->trace->args, args, VV_LENGTH(args)));
}

static void replay_return(vv_trackers *trackers, const vv_binder_event *event, uint32_t track) {
  bool failed = event->code == DEAD_REPLY || event->code == FAILED_REPLY ||
                event->code == FROZEN_REPLY || event->code == PENDING_FROZEN;
  if (failed && waiting_call(trackers, track) != VV_NONE) {
    vv_slice_end(trackers, track, event->event.ts, (vv_slice_label){0});
  }
}

// Old kernels have one lock for the whole driver.
static void replay_lock(vv_trackers *trackers, const vv_event *event, uint32_t utid,
                        uint32_t track) {
  uint8_t *last_action = &vv_tracked(trackers, utid)->binder_lock;
  vv_slice_label waiting = label_of(trackers, VV_WORD_binder_lock_waiting, 0);
  vv_slice_label held = label_of(trackers, VV_WORD_binder_lock_held, 0);
  if (event->detail == VV_BINDER_LOCK) {
    vv_slice_begin(trackers, track, event->ts, waiting);
  } else if (event->detail == VV_BINDER_LOCKED && *last_action == VV_BINDER_LOCK) {
    vv_slice_end(trackers, track, event->ts, (vv_slice_label){0});
    vv_slice_begin(trackers, track, event->ts, held);
  } else if (event->detail == VV_BINDER_UNLOCK && *last_action == VV_BINDER_LOCKED) {
    vv_slice_end(trackers, track, event->ts, held);
  } else {
    return;
  }
  *last_action = event->detail;
}

void vv_replay_binder(vv_trackers *trackers, const vv_binder_event *event) {
  uint32_t utid = vv_thread_of(trackers, event->event.subject);
  uint32_t track = vv_thread_track(trackers, utid);
  switch (event->event.detail) {
    case VV_BINDER_CALL:
    case VV_BINDER_REPLY:
      replay_send(trackers, event, track);
      break;
    case VV_BINDER_RECEIVE:
      replay_receipt(trackers, event, track);
      break;
    case VV_BINDER_ALLOCATE:
      replay_allocation(trackers, event, track);
      break;
    case VV_BINDER_RETURN:
      replay_return(trackers, event, track);
      break;
    default:
      replay_lock(trackers, &event->event, utid, track);
  }
}
