// Just enough of SQL's tokens to recognise the statements that SQLite does not know.
#pragma once

#include "base/text.h"

// Removes the next token, with the spaces and comments before it. A token is a word, a quoted
// string or name with its quotes, or one other byte; at the end of the text it is empty.
vv_text vv_sql_take_token(vv_text *rest);

static inline vv_text vv_sql_peek_token(vv_text rest) { return vv_sql_take_token(&rest); }

// Removes the tokens of `phrase` if they come next, in any case.
bool vv_sql_take(vv_text *rest, const char *phrase);

// Removes all up to the next semicolon or the end, and returns it.
vv_text vv_sql_take_to_semicolon(vv_text *rest);

bool vv_sql_is_word(vv_text token);
// Whether the token is this name, in any case and quoted or not.
bool vv_sql_names(vv_text token, vv_text name);
