// SQL as a user wrote it, and how to show a place in it.
#pragma once

#include "base/error.h"
#include "base/text.h"

typedef struct {
  const char *origin;  // or NULL
  vv_text text;        // has a NUL after it
} vv_source;

// Refuses what cannot be SQL in UTF-8.
bool vv_source_check(vv_source source, vv_error *error);

// Copies the text as any editor would have saved it. `to` has room for all of it and a NUL.
vv_text vv_source_copy(char *to, vv_text text);

typedef struct {
  char name[224];     // ORIGIN:LINE:COLUMN
  char excerpt[400];  // two lines: that of the place, and a caret
} vv_place;

vv_place vv_source_place(vv_source source, const char *place);
