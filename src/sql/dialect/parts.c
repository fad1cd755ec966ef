#include "sql/dialect/parts.h"

// As many as a table of SQLite has columns.
enum { MOST_FIELDS = 2000 };

bool vv_take_phrase(vv_script *script, const char *phrase, vv_error *error) {
  return vv_sql_take(&script->rest, phrase) || vv_script_expected(script, phrase, error);
}

bool vv_take_end(vv_script *script, vv_error *error) {
  return !vv_sql_peek_token(script->rest).size || vv_script_expected(script, "a semicolon", error);
}

bool vv_take_name(vv_script *script, const char *expected, vv_text *name, vv_error *error) {
  *name = vv_sql_unquoted(vv_sql_peek_token(script->rest));
  bool is_quoted = name->data != vv_sql_peek_token(script->rest).data;
  if (is_quoted ? !name->size : !vv_sql_is_word(*name)) {
    return vv_script_expected(script, expected, error);
  }
  vv_sql_take_token(&script->rest);
  return true;
}

bool vv_take_body(vv_script *script, vv_text *body, vv_error *error) {
  if (!vv_take_phrase(script, "AS", error)) return false;
  *body = vv_text_between(vv_sql_peek_token(script->rest).data, vv_text_end(script->rest));
  return body->size || vv_script_expected(script, "a body", error);
}

static vv_keeping keeping_of(vv_text type) {
  if (vv_sql_is_among(type, "STRING")) return VV_KEEP_TEXT;
  if (vv_sql_is_among(type, "DOUBLE FLOAT")) return VV_KEEP_REALS;
  return vv_sql_is_among(type, "LONG INT UINT BOOL BOOLEAN TIMESTAMP DURATION ID JOINID ARGSETID")
             ? VV_KEEP_NUMBERS
             : VV_KEEP_ANY;
}

bool vv_take_type(vv_script *script, vv_keeping *keeping, vv_error *error) {
  vv_text word;
  if (!vv_take_name(script, "a type", &word, error)) return false;
  *keeping = keeping_of(word);
  if (!vv_sql_take(&script->rest, "(")) return true;
  do {
    if (!vv_take_name(script, "a column", &word, error)) return false;
  } while (vv_sql_take(&script->rest, "."));
  return vv_take_phrase(script, ")", error);
}

static bool take_field(vv_script *script, vv_fields *fields, vv_error *error) {
  vv_field *field = &fields->items[fields->count];
  if (!vv_take_name(script, "a name", &field->name, error)) return false;
  for (size_t i = 0; i < fields->count; i++) {
    if (!vv_sql_names(fields->items[i].name, field->name)) continue;
    vv_fail(error, "%.*s is declared twice", VV_TEXT_ARGS(field->name));
    return vv_script_fail_at(script, field->name.data, NULL, error);
  }
  fields->count++;
  return vv_take_type(script, &field->keeping, error);
}

bool vv_take_fields(vv_script *script, vv_fields *fields, vv_error *error) {
  size_t most = 1;
  for (vv_text list = vv_sql_peek_unit(script->rest); list.size && most < MOST_FIELDS;) {
    most += vv_text_is(vv_sql_take_token(&list), ",");
  }
  *fields = (vv_fields){vv_arena_alloc(&script->sql->memory, most * sizeof(vv_field)), 0};
  if (!vv_take_phrase(script, "(", error)) return false;
  if (vv_sql_take(&script->rest, ")")) return true;
  do {
    if (!take_field(script, fields, error)) return false;
  } while (fields->count < most && vv_sql_take(&script->rest, ","));
  return vv_take_phrase(script, ")", error);
}

bool vv_fail_as_taken(const vv_script *script, const char *kind, vv_text name, vv_error *error) {
  vv_fail(error, "the %s %.*s exists already", kind, VV_TEXT_ARGS(name));
  return vv_script_fail_at(script, name.data, "CREATE OR REPLACE replaces it", error);
}
