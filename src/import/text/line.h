// The lines that ftrace, atrace and `trace-cmd report` print:
//
//     RenderThread-4821  ( 4790) [003] d..2  1234.567890: sched_switch: prev_comm=...
//
// The pid in brackets and the flags are optional.
#pragma once

#include "import/decoder.h"

typedef struct {
  vv_event origin;  // the time, the thread and the CPU
  uint32_t pid;     // or VV_NONE
  vv_text task, name, details;
} vv_ftrace_line;

// Returns how many of the lines were events.
size_t vv_decode_ftrace_lines(vv_decoder *decoder, vv_text lines);

// Emits what the event means. False if its details are not what its name promises.
bool vv_decode_ftrace_details(vv_decoder *decoder, const vv_ftrace_line *line);

// Emits it for ftrace_event.
void vv_decode_raw_line(vv_decoder *decoder, const vv_ftrace_line *line);

// Also true of HTML, which may have such text inside.
bool vv_begins_as_ftrace_text(vv_text start);
bool vv_begins_as_html(vv_text start);
