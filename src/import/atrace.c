#include "import/atrace.h"

#include "import/kernel_events.h"

// atrace cuts a long name at a count of bytes, which can fall inside a UTF-8 character.
static vv_text without_partial_character(vv_text name) {
  for (size_t back = 1; back <= VV_MIN(name.size, 3); back++) {
    uint8_t byte = (uint8_t)name.data[name.size - back];
    if (byte < 0x80) break;
    if (byte < 0xc0) continue;
    size_t length = byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : 2;
    if (length > back) name.size -= back;
    break;
  }
  return name;
}

// The low-memory killer announces a kill as a slice, lmk,PID,REASON,SCORE, or on older phones as a
// counter.
VV_INLINE void emit_any_kill(vv_decoder *decoder, vv_event origin, const vv_marker *marker) {
  vv_text name = marker->name;
  int64_t pid = 0;
  if (marker->letter == 'C' && vv_text_is(name, "kill_one_process")) pid = marker->value;
  if (marker->letter == 'B' && vv_text_consume(&name, "lmk,")) vv_text_consume_int(&name, &pid);
  if (pid <= 0) return;
  origin.kind = VV_KIND_MARK;
  origin.detail = VV_MARK_KILL;
  VV_EMIT(decoder, vv_mark, origin, (uint32_t)pid, 0);
  int64_t reason, score;
  if (vv_text_consume(&name, ",") && vv_text_consume_int(&name, &reason) &&
      vv_text_consume(&name, ",") && vv_text_consume_int(&name, &score)) {
    origin.subject = (uint32_t)pid;
    vv_emit_kernel_sample(decoder, origin, VV_FAMILY_process_oom_score,
                          vv_decoder_literal(decoder, "oom_score_adj"), (double)score);
  }
}

VV_INLINE void emit_marker(vv_decoder *decoder, vv_event origin, const vv_marker *marker) {
  // The load for ftrace_event needs no slices; only what their markers tell about the thread.
  if (VV_UNLIKELY(decoder->importer->raw) && strchr("BEI", marker->letter)) {
    return vv_emit_task_change(decoder, origin, VV_INTRODUCE, marker->pid ?: VV_NONE, (vv_text){0});
  }
  origin.kind = VV_KIND_MARK;
  origin.detail = (uint8_t)marker->letter;
  if (marker->letter == 'E') {
    VV_EMIT(decoder, vv_mark, origin, marker->pid, 0);
    return;
  }
  if (marker->name.data) {
    vv_queue_string(decoder, &decoder->event_strings, without_partial_character(marker->name),
                    decoder->events.count + offsetof(vv_mark, name));
  }
  if (marker->letter == 'B' || marker->letter == 'I') {
    VV_EMIT(decoder, vv_mark, origin, marker->pid, 0);
  } else {
    origin.kind = VV_KIND_VALUED_MARK;
    vv_string track = vv_decoder_string(decoder, marker->track);
    VV_EMIT(decoder, vv_valued_mark, {origin, marker->pid, 0}, marker->value, track);
  }
  emit_any_kill(decoder, origin, marker);
}

void vv_emit_marker(vv_decoder *decoder, vv_event origin, const vv_marker *marker) {
  emit_marker(decoder, origin, marker);
}

VV_INLINE bool take_name(vv_text *rest, vv_text *name) {
  *name = vv_text_split(rest, '|');
  return name->size > 0;
}

VV_INLINE bool take_number(vv_text *rest, int64_t *value) {
  return vv_text_to_int(vv_text_trim(vv_text_split(rest, '|')), value);
}

// What follows the pid.
VV_INLINE bool parse_fields(vv_text rest, vv_marker *marker) {
  switch (marker->letter) {
    case 'B':
      marker->name = rest.size ? rest : vv_text_of("[empty slice name]");
      return true;
    case 'I':
      return take_name(&rest, &marker->name);
    case 'C':
    case 'S':
    case 'F':
      return take_name(&rest, &marker->name) && take_number(&rest, &marker->value);
    case 'N':
      return take_name(&rest, &marker->track) && take_name(&rest, &marker->name);
    case 'G':
      return take_name(&rest, &marker->track) && take_name(&rest, &marker->name) &&
             take_number(&rest, &marker->value);
    case 'H': {
      if (!take_name(&rest, &marker->track)) return false;
      // Android 13 puts the slice's name before the cookie.
      vv_text after_name = rest;
      vv_text_split(&after_name, '|');
      return take_number(after_name.size ? &after_name : &rest, &marker->value);
    }
    default:
      return false;
  }
}

void vv_decode_marker(vv_decoder *decoder, vv_event origin, vv_text text) {
  while (text.size && (text.data[text.size - 1] == '\n' || !text.data[text.size - 1])) text.size--;
  vv_marker marker = {.letter = text.size ? *text.data : '\0'};
  vv_text rest = text.size ? vv_text_skip(text, 1) : text;
  bool is_marker = !rest.size || vv_text_consume(&rest, "|");
  int64_t pid = 0;
  bool has_pid = vv_text_consume_int(&rest, &pid) && (!rest.size || vv_text_consume(&rest, "|"));
  marker.pid = has_pid ? (uint32_t)pid : 0;
  if (is_marker && (marker.letter == 'E' || (has_pid && parse_fields(rest, &marker)))) {
    emit_marker(decoder, origin, &marker);
  } else if (!vv_text_starts(text, "trace_event_clock_sync:")) {
    vv_decoder_count(decoder, VV_STAT_systrace_parse_failure);
  }
}
