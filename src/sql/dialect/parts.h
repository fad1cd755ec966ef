// What the dialect's statements are made of. Each function removes a part from the script's `rest`,
// or fails with an error that points there.
#pragma once

#include "sql/lexer.h"
#include "sql/operators/store.h"
#include "sql/script.h"

bool vv_take_phrase(vv_script *script, const char *phrase, vv_error *error);
bool vv_take_end(vv_script *script, vv_error *error);
// A word, or a quoted name without its quotes. `expected` is for the message.
bool vv_take_name(vv_script *script, const char *expected, vv_text *name, vv_error *error);
// AS and all that follows it.
bool vv_take_body(vv_script *script, vv_text *body, vv_error *error);

// Such as LONG or JOINID(slice.id).
bool vv_take_type(vv_script *script, vv_keeping *keeping, vv_error *error);

typedef struct {
  vv_text name;  // in the statement
  vv_keeping keeping;
} vv_field;

// They last as long as the connection.
typedef struct {
  vv_field *items;
  size_t count;
} vv_fields;

// (name TYPE, ...), which may be empty.
bool vv_take_fields(vv_script *script, vv_fields *fields, vv_error *error);

// Fails because something of this kind has the name, and the statement may not replace it.
bool vv_fail_as_taken(const vv_script *script, const char *kind, vv_text name, vv_error *error);
