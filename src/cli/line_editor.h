// Reads lines from a terminal with editing, history and completion; or plainly from anything else.
// libedit keeps its state in globals, so there is one editor in a process.
#pragma once

#include "base/buffer.h"

// Appends every word that could stand in `line`, with a line feed after each.
typedef void vv_word_source(void *context, const char *line, vv_buffer *words);

// Without this call, or without libedit, lines are read plainly.
void vv_line_editor_start(vv_word_source *source, void *context);

// The line without its end, to be released with free(). NULL at the end of input or on a signal.
char *vv_line_editor_read(const char *prompt);

// Adds an entry to the history, here and in the file that later runs load.
void vv_line_editor_remember(const char *entry);
