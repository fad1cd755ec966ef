// Puts figures and a trace's names into sentences that are safe to print.
#pragma once

#include "base/buffer.h"
#include "vivace/analyze.h"

enum { VV_NAME_WIDTH = 80 };

// Appends printable text, with "..." for its middle if it is wider than `width`.
void vv_append_shortened(vv_buffer *out, vv_text text, size_t width);

// Appends the pattern, with an argument in place of each of these:
//   {name}     a name from the string pool, or NULL
//   {slice}    the same, shorter and in quotes, as it may read like any other word
//   {text}     a string that is printable already
//   {time}     an int64_t of nanoseconds
//   {count}    an int64_t; a later {s} is "s" unless it was 1
//   {share}    two int64_t, a part and its whole, as a percentage
//   {thread}   a const vv_actor *, by its thread
//   {process}  the same, by its process
void vv_say(vv_buffer *out, const char *pattern, ...);

// "in measure, woken by RenderThread". `subject` is the thread that waited.
void vv_say_cause(vv_buffer *out, const vv_cause *cause, const vv_actor *subject);
