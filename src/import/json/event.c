#include "import/json/event.h"

#include "import/chrome_phase.h"
#include "import/json/args.h"

enum { NS_PER_US_EXPONENT = 3 };

typedef struct {
  uint64_t value;
  vv_string text;  // if it was written as a string
  bool is_present;
} json_id;

typedef struct {
  vv_full_chrome_event full;
  vv_text name;  // if it has yet to be interned
  char phase, scope;
  int64_t dur;  // or VV_NO_TIME
  json_id id, local_id, global_id, bind_id;
  const char *unread_args;
} json_event;

// Microseconds, as a number or a string, to nanoseconds or VV_NO_TIME.
VV_INLINE int64_t time_of(vv_json_scalar scalar) {
  int64_t time;
  if (vv_text_to_int(scalar.text, &time)) {
    return __builtin_mul_overflow(time, 1000, &time) ? VV_NO_TIME : time;
  }
  return vv_text_to_scaled(scalar.text, NS_PER_US_EXPONENT, &time) ? time : VV_NO_TIME;
}

// A number that does not fit, such as a pthread_t written unsigned, is kept apart like a name.
VV_INLINE void read_task_id(vv_decoder *decoder, vv_json_scalar scalar, int64_t *id,
                            uint32_t *flags, uint32_t string_flag) {
  if (vv_text_to_int(scalar.text, id) || vv_text_to_scaled(scalar.text, 0, id)) return;
  if (!scalar.is_string && !(scalar.text.size && vv_is_digit(*scalar.text.data))) return;
  *id = vv_decoder_string(decoder, scalar.text);
  *flags |= string_flag;
}

// A string of hexadecimal digits means that number.
static json_id id_of(vv_decoder *decoder, vv_json_scalar scalar) {
  json_id id = {.is_present =
                    scalar.is_string || (scalar.text.data && !vv_text_is(scalar.text, "null"))};
  if (!id.is_present) return id;
  if (scalar.is_string) id.text = vv_decoder_string(decoder, scalar.text);
  bool is_number = scalar.is_string ? vv_text_to_hex(scalar.text, &id.value)
                                    : vv_text_to_int(scalar.text, (int64_t *)&id.value);
  if (!is_number) id.value = vv_hash_bytes(scalar.text.data, scalar.text.size);
  return id;
}

VV_INLINE vv_string label_of(vv_decoder *decoder, vv_json_scalar scalar) {
  return scalar.is_string && scalar.text.size ? vv_decoder_intern(decoder, scalar.text) : 0;
}

VV_INLINE void read_name(vv_decoder *decoder, vv_json_scalar scalar, json_event *event) {
  bool can_wait = scalar.is_string && !vv_json_is_unescaped(&decoder->text, scalar.text);
  event->name = can_wait ? scalar.text : (vv_text){0};
  event->full.chrome.name = can_wait ? 0 : label_of(decoder, scalar);
}

static bool read_id2(vv_decoder *decoder, vv_json_cursor *json, json_event *event) {
  if (!vv_json_take(json, '{')) return vv_json_skip(json);
  vv_text key;
  vv_json_step step;
  for (bool is_first = true;
       (step = vv_json_next_member(json, is_first, &decoder->text, &key)) == VV_JSON_ITEM;
       is_first = false) {
    json_id *id = vv_text_is(key, "local")    ? &event->local_id
                  : vv_text_is(key, "global") ? &event->global_id
                                              : NULL;
    vv_json_scalar scalar;
    if (!vv_json_read_scalar(json, &decoder->text, &scalar)) return false;
    if (id) *id = id_of(decoder, scalar);
  }
  return step == VV_JSON_CLOSED;
}

static bool add_args(vv_decoder *decoder, vv_json_cursor *json) {
  vv_arg_level level = vv_arg_enter_root(decoder, vv_text_of("args"));
  bool is_sound = vv_json_add_value(decoder, json);
  vv_arg_leave(decoder, level);
  return is_sound;
}

static bool makes_slice(char phase) {
  return phase == 'B' || phase == 'E' || phase == 'X' || phase == 'i' ||
         vv_chrome_phase_is_async(phase);
}

// What the arguments mean depends on the phase, which may be yet to come.
static bool read_args(vv_decoder *decoder, vv_json_cursor *json, json_event *event) {
  if (vv_json_peek(json) != '{') return vv_json_skip(json);
  if (makes_slice(vv_chrome_phase(event->phase))) return add_args(decoder, json);
  event->unread_args = json->at;
  return vv_json_skip(json);
}

// X(name, text)
#define KEYS(X)         \
  X(PHASE, "ph")        \
  X(TS, "ts")           \
  X(PID, "pid")         \
  X(TID, "tid")         \
  X(NAME, "name")       \
  X(CATEGORY, "cat")    \
  X(DUR, "dur")         \
  X(ARGS, "args")       \
  X(THREAD_TS, "tts")   \
  X(THREAD_DUR, "tdur") \
  X(ID, "id")           \
  X(ID2, "id2")         \
  X(SCOPE, "s")         \
  X(BINDING, "bp")      \
  X(BIND_ID, "bind_id") \
  X(FLOW_IN, "flow_in") \
  X(FLOW_OUT, "flow_out")

typedef enum {
#define KEY_NAME(name, text) KEY_##name,
  KEYS(KEY_NAME) KEY_OTHER
} event_key;

VV_INLINE event_key key_of(vv_text key) {
#define MATCH_KEY(name, text) \
  if (vv_text_is(key, text)) return KEY_##name;
  KEYS(MATCH_KEY)
  return KEY_OTHER;
}

bool vv_json_looks_like_event(vv_text text) {
  if (!vv_text_consume(&text, "{")) return false;
  while (text.size && vv_is_space(*text.data)) text = vv_text_skip(text, 1);
  if (!vv_text_consume(&text, "\"")) return false;
  text.size = VV_MIN(text.size, 16);
  return key_of(vv_text_split(&text, '"')) != KEY_OTHER;
}

VV_INLINE char initial_of(vv_json_scalar scalar) {
  return scalar.is_string && scalar.text.size ? *scalar.text.data : '\0';
}

VV_INLINE bool read_member(vv_decoder *decoder, vv_json_cursor *json, event_key key,
                           json_event *event) {
  if (key == KEY_ARGS || key == KEY_ID2) {
    vv_json_cursor copy = *json;
    bool is_sound = (key == KEY_ARGS ? read_args : read_id2)(decoder, &copy, event);
    json->at = copy.at;
    return is_sound;
  }
  vv_json_scalar scalar;
  if (!vv_json_read_scalar(json, &decoder->text, &scalar)) return false;
  vv_chrome_event *chrome = &event->full.chrome;
  switch (key) {
    case KEY_PHASE:
      event->phase = initial_of(scalar);
      break;
    case KEY_TS:
      chrome->event.ts = time_of(scalar);
      break;
    case KEY_DUR:
      event->dur = time_of(scalar);
      break;
    case KEY_PID:
      read_task_id(decoder, scalar, &chrome->pid, &chrome->flags, VV_CHROME_PID_IS_STRING);
      break;
    case KEY_TID:
      read_task_id(decoder, scalar, &chrome->tid, &chrome->flags, VV_CHROME_TID_IS_STRING);
      break;
    case KEY_NAME:
      read_name(decoder, scalar, event);
      break;
    case KEY_CATEGORY:
      chrome->category = label_of(decoder, scalar);
      break;
    case KEY_THREAD_TS:
      event->full.thread_ts = time_of(scalar);
      break;
    case KEY_THREAD_DUR:
      event->full.thread_dur = time_of(scalar);
      break;
    case KEY_ID:
      event->id = id_of(decoder, scalar);
      break;
    case KEY_BIND_ID:
      event->bind_id = id_of(decoder, scalar);
      break;
    case KEY_SCOPE:
      event->scope = initial_of(scalar);
      break;
    case KEY_BINDING:
      if (initial_of(scalar) == 'e') chrome->flags |= VV_CHROME_BIND_ENCLOSING;
      break;
    case KEY_FLOW_IN:
      if (vv_text_is(scalar.text, "true")) chrome->flags |= VV_CHROME_FLOW_IN;
      break;
    case KEY_FLOW_OUT:
      if (vv_text_is(scalar.text, "true")) chrome->flags |= VV_CHROME_FLOW_OUT;
      break;
    default:
      break;
  }
  return true;
}

VV_INLINE void emit_short(vv_decoder *decoder, const vv_chrome_event *event) {
  *(vv_chrome_event *)vv_decoder_append(decoder, sizeof *event) = *event;
}

static vv_text name_of(vv_decoder *decoder, const json_event *event) {
  return event->name.data ? event->name : vv_decoder_text(decoder, event->full.chrome.name);
}

// Each argument of a counter event is a counter of its own: NAME[ id: ID] KEY.
static void emit_counters(vv_decoder *decoder, json_event *event, vv_json_cursor args) {
  vv_chrome_event counter = event->full.chrome;
  vv_buffer *name = &decoder->args.key;
  vv_buffer_append(name, name_of(decoder, event));
  if (event->id.text)
    vv_buffer_printf(name, " id: %s", vv_decoder_text(decoder, event->id.text).data);
  vv_vec_push(name, ' ');
  size_t prefix_size = name->count;
  vv_text key;
  for (bool is_first = true;
       vv_json_next_member(&args, is_first, &decoder->text, &key) == VV_JSON_ITEM;
       is_first = false) {
    name->count = prefix_size;
    vv_buffer_append(name, key);
    vv_json_scalar scalar;
    vv_json_read_scalar(&args, &decoder->text, &scalar);
    if (vv_json_word_to_real(scalar.text, &counter.value)) {
      counter.name = vv_decoder_intern(decoder, vv_buffer_text(name));
      emit_short(decoder, &counter);
    } else {
      vv_decoder_reject(decoder, VV_STAT_json_parser_failure, args.at);
    }
  }
  name->count = 0;
}

static void emit_naming(vv_decoder *decoder, json_event *event, vv_json_cursor args) {
  vv_chrome_event naming = event->full.chrome;
  vv_text what = name_of(decoder, event), key;
  bool names_thread = vv_text_is(what, "thread_name");
  if (!names_thread && !vv_text_is(what, "process_name")) return;
  naming.event.detail = names_thread ? VV_NAME_THREAD : VV_NAME_PROCESS;
  naming.name_rank = names_thread ? VV_THREAD_OTHER : VV_PROCESS_SYSTEM;
  for (bool is_first = true;
       vv_json_next_member(&args, is_first, &decoder->text, &key) == VV_JSON_ITEM;
       is_first = false) {
    bool is_name = vv_text_is(key, "name");
    vv_json_scalar scalar;
    vv_json_read_scalar(&args, &decoder->text, &scalar);
    naming.name = label_of(decoder, scalar);
    if (is_name && naming.name) emit_short(decoder, &naming);
  }
}

// Returns what is wrong with the event, or VV_STAT_COUNT.
static vv_stat complete_id(json_event *event, char phase) {
  vv_full_chrome_event *full = &event->full;
  const json_id *id = event->id.is_present          ? &event->id
                      : event->global_id.is_present ? &event->global_id
                                                    : &event->local_id;
  if (!id->is_present)
    return vv_chrome_phase_is_async(phase) ? VV_STAT_json_parser_failure : VV_STAT_flow_invalid_id;
  if (id == &event->local_id) full->chrome.flags |= VV_CHROME_PROCESS_SCOPE;
  full->id = id->value;
  full->id_scope = vv_chrome_id_scope(event->phase, &full->chrome);
  return VV_STAT_COUNT;
}

// Returns what is wrong with the event, or VV_STAT_COUNT.
VV_INLINE vv_stat complete_event(json_event *event, char phase) {
  vv_chrome_event *chrome = &event->full.chrome;
  if (!event->phase) return VV_STAT_json_tokenizer_failure;
  if (!phase) return VV_STAT_json_events_unsupported;
  if (chrome->event.ts == VV_NO_TIME) {
    if (phase != 'M') return VV_STAT_json_tokenizer_failure;
    chrome->event.ts = 0;
  }
  chrome->event.detail = (uint8_t)phase;
  // An event with no thread, or thread 0, belongs to the main one.
  if (!chrome->tid) {
    chrome->tid = chrome->pid;
    if (chrome->flags & VV_CHROME_PID_IS_STRING) chrome->flags |= VV_CHROME_TID_IS_STRING;
  }
  if (!event->bind_id.is_present)
    chrome->flags &= ~(uint32_t)(VV_CHROME_FLOW_IN | VV_CHROME_FLOW_OUT);
  event->full.bind_id = event->bind_id.value;
  if (phase == 'X') {
    if (event->dur == VV_NO_TIME) return VV_STAT_json_parser_failure;
    if (event->dur < 0) return VV_STAT_slice_negative_duration;
    if (event->dur > VV_MAX_TIME) return VV_STAT_timestamp_out_of_range;
    chrome->dur = event->dur;
  } else if (phase == 'i') {
    chrome->flags |= event->scope == 'g'   ? VV_CHROME_GLOBAL_SCOPE
                     : event->scope == 'p' ? VV_CHROME_PROCESS_SCOPE
                                           : 0;
  }
  return vv_chrome_phase_has_id(phase) ? complete_id(event, phase) : VV_STAT_COUNT;
}

VV_INLINE void emit_event(vv_decoder *decoder, json_event *event, const char *end,
                          size_t first_arg) {
  vv_json_scratch *scratch = decoder->scratch;
  vv_full_chrome_event *full = &event->full;
  char phase = (char)full->chrome.event.detail;
  if (phase == 'C' || phase == 'M') {
    if (!event->unread_args) return;
    vv_json_cursor args = {event->unread_args + 1, end};
    (phase == 'C' ? emit_counters : emit_naming)(decoder, event, args);
    return;
  }
  if (event->unread_args && makes_slice(phase))
    add_args(decoder, &(vv_json_cursor){event->unread_args, end});
  size_t arg_count = decoder->args.list.count - first_arg;
  if (arg_count && makes_slice(phase))
    vv_vec_push(&scratch->pending, (vv_json_pending_args){decoder->events.count, arg_count});
  scratch->has_complete_events |= phase == 'X';
  if (event->name.size && !full->chrome.name) {
    vv_queue_string(decoder, &decoder->event_strings, event->name,
                    decoder->events.count + offsetof(vv_chrome_event, name));
  }
  if (vv_chrome_phase_has_id(phase) || event->bind_id.is_present || full->thread_ts != VV_NO_TIME ||
      full->thread_dur != VV_NO_TIME) {
    full->chrome.event.kind = VV_KIND_FULL_CHROME;
    *(vv_full_chrome_event *)vv_decoder_append(decoder, sizeof *full) = *full;
  } else {
    emit_short(decoder, &full->chrome);
  }
}

bool vv_json_decode_event(vv_decoder *decoder, vv_json_cursor *outer) {
  vv_json_cursor json = *outer;
  const char *start = json.at;
  if (!vv_json_take(&json, '{')) return false;
  json_event event = {
      .full = {.chrome = {.event = {.ts = VV_NO_TIME, .subject = VV_NONE, .kind = VV_KIND_CHROME},
                          .flags = VV_CHROME_FROM_JSON},
               .thread_ts = VV_NO_TIME,
               .thread_dur = VV_NO_TIME},
      .dur = VV_NO_TIME};
  size_t first_arg = decoder->args.list.count, member_count = 0;
  vv_text key;
  vv_json_step step;
  while ((step = vv_json_next_member(&json, !member_count, &decoder->text, &key)) == VV_JSON_ITEM &&
         read_member(decoder, &json, key_of(key), &event)) {
    member_count++;
  }
  outer->at = json.at;
  size_t size_before = decoder->events.count;
  if (step == VV_JSON_CLOSED && member_count) {
    char phase = vv_chrome_phase(event.phase);
    // An old form of id has the name for its scope, and so needs its number at once.
    if (event.name.size && phase != event.phase) {
      event.full.chrome.name = vv_decoder_string(decoder, event.name);
    }
    vv_stat fault = complete_event(&event, phase);
    ((vv_json_scratch *)decoder->scratch)->event_count += event.phase != '\0';
    if (fault == VV_STAT_COUNT) {
      emit_event(decoder, &event, json.end, first_arg);
    } else {
      vv_decoder_reject(decoder, fault, start);
    }
  }
  bool has_slice =
      decoder->events.count != size_before && makes_slice((char)event.full.chrome.event.detail);
  if (!has_slice) vv_arg_truncate(decoder, first_arg);
  return step == VV_JSON_CLOSED;
}
