// Reads Chrome's JSON. A piece is cut where an event seems to begin, and decoded in parallel on the
// guess that it lies inside the array of events. Its turn then shows whether that was so; if not,
// it is read again as part of the document.
#include "import/json/event.h"
#include "import/pipeline.h"
#include "import/text/line.h"

// How far before an error the next event is sought. An unclosed string runs into the one after.
enum { RESYNC_LOOKBACK = 4096 };
// A single value, such as a string that holds a whole system trace.
enum { MAX_VALUE_SIZE = 2000 << 20 };

typedef enum { BEFORE_DOCUMENT, AMONG_MEMBERS, AMONG_EVENTS, AFTER_DOCUMENT } position;

typedef struct {
  position position;
  bool is_object, has_event_array, has_system_trace;
  size_t event_count;
  vv_buffer unread;   // the start of a value that earlier pieces did not finish
  size_t tried_size;  // of that value, when it was last found unfinished
} json_reader;

// Whether an event begins at the brace: after another, and a comma or a new line.
static bool follows_event(const char *start, const char *brace) {
  bool is_parted = false;
  for (; brace > start && (vv_is_space(brace[-1]) || brace[-1] == ','); brace--) {
    is_parted |= brace[-1] == ',' || brace[-1] == '\n';
  }
  return is_parted && brace > start && brace[-1] == '}';
}

static size_t cut(void *state, vv_decoder *decoder, vv_text bytes, bool no_more) {
  (void)state;
  (void)decoder;
  size_t size = bytes.size;
  for (const char *brace; !no_more && (brace = memrchr(bytes.data, '{', size));) {
    size = (size_t)(brace - bytes.data);
    if (follows_event(bytes.data, brace) && vv_json_looks_like_event(vv_text_skip(bytes, size)))
      return size;
  }
  return bytes.size;
}

// The next event after damage, or NULL. The damage may have taken the end of the one before.
static const char *find_event(const char *from, const char *end) {
  for (const char *brace; (brace = memchr(from, '{', (size_t)(end - from))); from = brace + 1) {
    const char *before = brace - 1;
    while (before >= from && (*before == ' ' || *before == '\t')) before--;
    if ((*before == ',' || *before == '\n') &&
        vv_json_looks_like_event(vv_text_between(brace, end)))
      return brace;
  }
  return NULL;
}

// Stops at the closing bracket, at the end, or at an event that needs more text.
static void decode_events(vv_decoder *decoder, vv_json_cursor *json, bool no_more) {
  for (;;) {
    while (vv_json_take(json, ',')) continue;
    const char *start = json->at;
    if (*start == ']' || start == json->end) return;
    if (vv_json_decode_event(decoder, json)) continue;

    bool is_unfinished = json->at >= json->end;
    const char *from = json->at - start > RESYNC_LOOKBACK && !is_unfinished
                           ? json->at - RESYNC_LOOKBACK
                           : start + 1;
    const char *next = is_unfinished && !no_more ? NULL : find_event(from, json->end);
    if (!next && (is_unfinished || !no_more)) {
      json->at = start;
      return;
    }
    vv_decoder_reject(decoder, VV_STAT_json_tokenizer_failure, start);
    json->at = next ? next : json->end;
  }
}

static void decode(vv_decoder *decoder) {
  vv_json_scratch *scratch = decoder->scratch;
  scratch->stopped_at = NULL;
  if (!decoder->offset) return;
  vv_json_cursor json = {decoder->piece.data, vv_text_end(decoder->piece)};
  decode_events(decoder, &json, false);
  vv_decoder_intern_queued(decoder);
  scratch->stopped_at = json.at;
}

static void discard_guess(vv_decoder *decoder) {
  vv_json_scratch *scratch = decoder->scratch;
  decoder->events.count = decoder->args.list.count = scratch->pending.count = scratch->event_count =
      0;
  scratch->has_complete_events = false;
  vv_stats_free(&decoder->stats);
}

static bool read_metadata(vv_decoder *decoder, vv_json_cursor *json) {
  vv_json_cursor members = *json;
  if (!vv_json_skip(json)) return false;
  vv_text key;
  bool is_object = vv_json_take(&members, '{');
  for (bool is_first = true;
       is_object && vv_json_next_member(&members, is_first, &decoder->text, &key) == VV_JSON_ITEM;
       is_first = false) {
    vv_metadata row = {.name = vv_decoder_format(decoder, "json_metadata.%.*s", VV_TEXT_ARGS(key))};
    vv_json_peek(&members);
    const char *start = members.at;
    vv_json_scalar value;
    vv_json_read_scalar(&members, &decoder->text, &value);
    vv_text text = value.text.data ? value.text : vv_text_between(start, members.at);
    if (!value.is_string && vv_text_is(text, "null")) continue;
    row.integer = vv_text_is(text, "true");
    bool is_integer = !value.is_string && (row.integer || vv_text_is(text, "false") ||
                                           vv_text_to_int(text, &row.integer));
    if (!is_integer) row.text = vv_decoder_string(decoder, text);
    vv_importer_set_metadata(decoder->importer, row);
  }
  return true;
}

static bool read_system_trace(json_reader *reader, vv_decoder *decoder, vv_json_cursor *json,
                              bool no_more) {
  vv_text lines;
  bool is_closed = vv_json_read_string(json, &decoder->embedded, &lines);
  if (!is_closed && !no_more) return false;
  while (!is_closed && lines.size && lines.data[lines.size - 1] != '\n') lines.size--;
  reader->has_system_trace = decoder->importer->has_idle_task = true;
  vv_decode_ftrace_lines(decoder, lines);
  return is_closed;
}

static bool read_member(json_reader *reader, vv_decoder *decoder, vv_json_cursor *json,
                        bool no_more) {
  vv_text key;
  vv_json_step step = vv_json_next_member(json, true, &decoder->text, &key);
  if (step == VV_JSON_CLOSED) reader->position = AFTER_DOCUMENT;
  if (step != VV_JSON_ITEM) return step == VV_JSON_CLOSED;
  if (vv_text_is(key, "traceEvents") && vv_json_take(json, '[')) {
    reader->position = AMONG_EVENTS;
    return reader->has_event_array = true;
  }
  if (vv_text_is(key, "systemTraceEvents") && vv_json_peek(json) == '"')
    return read_system_trace(reader, decoder, json, no_more);
  bool is_sound = vv_text_is(key, "metadata") ? read_metadata(decoder, json) : vv_json_skip(json);
  // A number at the very end may have more digits.
  return is_sound && (json->at < json->end || no_more);
}

// Damage outside the array must not cost the events that follow it.
static void skip_damaged_members(json_reader *reader, vv_decoder *decoder, vv_json_cursor *json,
                                 const char *start) {
  const char *events = reader->has_event_array
                           ? NULL
                           : vv_text_find(vv_text_between(start + 1, json->end), "\"traceEvents\"");
  json->at = events ? events : json->end;
  if (!events) reader->position = AFTER_DOCUMENT;
  vv_decoder_reject(decoder, VV_STAT_trace_damaged_bytes, start);
  decoder->stats.totals[VV_STAT_trace_damaged_bytes] += json->at - start - 1;
}

static bool begins_with_event(vv_decoder *decoder, vv_json_cursor json) {
  if (!vv_json_looks_like_event(vv_text_between(json.at++, json.end))) return false;
  vv_text key;
  for (bool is_first = true;
       vv_json_next_member(&json, is_first, &decoder->text, &key) == VV_JSON_ITEM;
       is_first = false) {
    if (vv_text_is(key, "ph")) return true;
    if (vv_text_is(key, "traceEvents") || !vv_json_skip(&json)) break;
  }
  return false;
}

// Reads as far as the text allows.
static void read_document(json_reader *reader, vv_decoder *decoder, vv_json_cursor *json,
                          bool no_more) {
  while (vv_json_peek(json), json->at < json->end) {
    const char *start = json->at;
    if (reader->position == BEFORE_DOCUMENT) {
      bool is_bare = begins_with_event(decoder, *json);  // JSON Lines
      reader->is_object = !is_bare && *json->at++ == '{';
      reader->has_event_array = !reader->is_object;
      reader->position = reader->is_object ? AMONG_MEMBERS : AMONG_EVENTS;
    } else if (reader->position == AMONG_EVENTS) {
      decode_events(decoder, json, no_more);
      if (!vv_json_take(json, ']')) return;
      reader->position = reader->is_object ? AMONG_MEMBERS : AFTER_DOCUMENT;
    } else if (reader->position == AFTER_DOCUMENT) {
      // Files that were joined, or appended to, hold several documents.
      if (*start == '{' || *start == '[') {
        reader->position = BEFORE_DOCUMENT;
      } else {
        skip_damaged_members(reader, decoder, json, start);
      }
    } else if (!vv_json_take(json, ',') && !read_member(reader, decoder, json, no_more)) {
      if (json->at >= json->end) {
        json->at = start;
        return;
      }
      skip_damaged_members(reader, decoder, json, start);
    }
  }
}

// Reads the piece as the continuation of what is unread. A long value is tried again only each
// time that it doubles, so that it takes linear time.
static void read_after_unread(json_reader *reader, vv_decoder *decoder) {
  vv_buffer *unread = &reader->unread;
  decoder->offset -= (int64_t)unread->count;
  vv_buffer_append(unread, decoder->piece);
  if (unread->count < reader->tried_size * 2 && !decoder->is_last) return;
  vv_vec_reserve(unread, VV_PIECE_PADDING);
  memset(unread->items + unread->count, 0, VV_PIECE_PADDING);
  decoder->piece = vv_buffer_text(unread);
  vv_json_cursor json = {unread->items, unread->items + unread->count};
  read_document(reader, decoder, &json, decoder->is_last);
  vv_decoder_intern_queued(decoder);
  reader->tried_size = unread->count = (size_t)(json.end - json.at);
  memmove(unread->items, json.at, unread->count);
}

static void intern_args(vv_decoder *decoder) {
  vv_json_scratch *scratch = decoder->scratch;
  vv_arg *args = decoder->args.list.items;
  VV_EACH (pending, &scratch->pending) {
    vv_chrome_event *event = (vv_chrome_event *)(decoder->events.items + pending->event_offset);
    event->args = vv_args_intern(&decoder->importer->trace->args, args, pending->arg_count);
    args += pending->arg_count;
  }
  decoder->args.list.count = scratch->pending.count = 0;
}

static vv_file_outcome finish(json_reader *reader, vv_decoder *decoder, vv_error *error) {
  // The format lets a bare array go without its closing bracket.
  bool is_whole =
      reader->position == AFTER_DOCUMENT || (!reader->is_object && !reader->unread.count);
  if (!is_whole) decoder->stats.totals[VV_STAT_trace_truncated] = 1;
  if (reader->event_count || reader->has_system_trace) return VV_FILE_READ;
  if (!is_whole)
    return vv_file_failure(VV_FILE_TRUNCATED, error,
                           "the JSON is truncated before its first event");
  if (!reader->has_event_array)
    return vv_file_failure(VV_FILE_FOREIGN, error,
                           "not a trace: the JSON has no \"traceEvents\" array");
  // An idle profiler's trace. Any other array without events is more likely some other data.
  if (reader->is_object) return VV_FILE_READ;
  return vv_file_failure(VV_FILE_EMPTY, error, "the JSON holds no trace events");
}

static vv_file_outcome resolve(void *state, vv_decoder *decoder, vv_error *error) {
  json_reader *reader = state;
  vv_json_scratch *scratch = decoder->scratch;
  if (scratch->stopped_at && reader->position == AMONG_EVENTS && !reader->unread.count) {
    decoder->offset += scratch->stopped_at - decoder->piece.data;
    decoder->piece = vv_text_between(scratch->stopped_at, vv_text_end(decoder->piece));
  } else {
    discard_guess(decoder);
  }
  if (reader->unread.count > MAX_VALUE_SIZE) {
    vv_fail(error, "a JSON value is larger than the limit of %d MB", MAX_VALUE_SIZE >> 20);
    return VV_FILE_REFUSED;
  }
  read_after_unread(reader, decoder);
  intern_args(decoder);
  decoder->importer->has_complete_events |= scratch->has_complete_events;
  reader->event_count += scratch->event_count;
  scratch->event_count = 0;
  return decoder->is_last ? finish(reader, decoder, error) : VV_FILE_READ;
}

static void free_reader(void *state) { vv_vec_free(&((json_reader *)state)->unread); }
static void free_scratch(void *scratch) { vv_vec_free(&((vv_json_scratch *)scratch)->pending); }

const vv_format VV_JSON_FORMAT = {
    .name = "json",
    .reader_size = sizeof(json_reader),
    .scratch_size = sizeof(vv_json_scratch),
    .cut = cut,
    .decode = decode,
    .resolve = resolve,
    .free_reader = free_reader,
    .free_scratch = free_scratch,
};
