// Just enough of SQL's tokens to recognise the statements that SQLite does not know.
#pragma once

#include "base/text.h"

// Removes the next token, with the spaces and comments before it. A token is a word, a quoted
// string or name with its quotes, or one other byte; at the end of the text it is empty.
vv_text vv_sql_take_token(vv_text *rest);

static inline vv_text vv_sql_peek_token(vv_text rest) { return vv_sql_take_token(&rest); }

// Removes the tokens of `phrase` if they come next, in any case.
bool vv_sql_take(vv_text *rest, const char *phrase);

static inline bool vv_sql_begins(vv_text text, const char *phrase) {
  return vv_sql_take(&text, phrase);
}

// Removes all up to the next semicolon or the end, and returns it.
vv_text vv_sql_take_to_semicolon(vv_text *rest);

bool vv_sql_is_word(vv_text token);
// Whether the token is this name, in any case and quoted or not.
bool vv_sql_names(vv_text token, vv_text name);
vv_text vv_sql_unquoted(vv_text token);
// Whether they differ at most in case.
bool vv_sql_same_name(vv_text a, vv_text b);
// Whether the token is one of the words, in any case. They are separated by single spaces.
bool vv_sql_is_among(vv_text token, const char *words);
// Whether as many parentheses close as open.
bool vv_sql_is_balanced(vv_text text);

// Removes the next token, or a whole parenthesis.
vv_text vv_sql_take_unit(vv_text *rest);

static inline vv_text vv_sql_peek_unit(vv_text rest) { return vv_sql_take_unit(&rest); }

// What stands in such a parenthesis.
vv_text vv_sql_inside(vv_text parenthesis);

// Removes what follows `first` in a name such as `main.slice.ts`, and returns the whole name.
vv_text vv_sql_take_qualified(vv_text first, vv_text *rest);

// Removes the next item of a list and its comma. Returns it without blanks, or empty at the end.
vv_text vv_sql_take_item(vv_text *list);

// Whether they have the same tokens.
bool vv_sql_same(vv_text a, vv_text b);

// Removes units up to the first that is one of the words, and returns them without blanks.
vv_text vv_sql_take_until(vv_text *rest, const char *words);

// Removes all up to and with the tokens of `phrase`, and returns those; absent if they do not come.
vv_text vv_sql_take_past(vv_text *rest, const char *phrase);

static inline bool vv_sql_mentions(vv_text text, const char *phrase) {
  return vv_sql_take_past(&text, phrase).data;
}
