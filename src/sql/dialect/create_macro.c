// CREATE PERFETTO MACRO name(parameter TYPE, ...) RETURNS TYPE AS ...
#include "sql/dialect/parts.h"
#include "sql/dialect/statements.h"

// The same text in the copy of the source that outlasts the script.
static vv_text keep(vv_script *script, vv_text text) {
  if (!script->kept.text.data) {
    const char *origin = script->source.origin;
    script->kept =
        (vv_source){origin ? vv_sql_keep(script->sql, vv_text_of(origin)) : NULL,
                    {vv_sql_keep(script->sql, script->source.text), script->source.text.size}};
  }
  const char *written = vv_expansion_origin(&script->expansion, text.data).text.data;
  return (vv_text){script->kept.text.data + (written - script->source.text.data), text.size};
}

bool vv_script_create_macro(vv_script *script, bool may_replace, vv_error *error) {
  vv_sql *sql = script->sql;
  vv_text name, body;
  vv_fields fields;
  vv_keeping result;
  if (!vv_take_name(script, "a name", &name, error) || !vv_take_fields(script, &fields, error) ||
      !vv_take_phrase(script, "RETURNS", error) || !vv_take_type(script, &result, error) ||
      !vv_take_body(script, &body, error)) {
    return false;
  }
  if (!may_replace && !script->is_built_in && vv_strings_find(&sql->macro_names, name)) {
    return vv_fail_as_taken(script, "macro", name, error);
  }
  vv_text *parameters = vv_arena_alloc(&sql->memory, (fields.count + 1) * sizeof *parameters);
  for (size_t i = 0; i < fields.count; i++) parameters[i] = keep(script, fields.items[i].name);
  vv_macro *macro = vv_arena_alloc(&sql->memory, sizeof *macro);
  *macro = (vv_macro){.name = keep(script, name),
                      .body = keep(script, body),
                      .parameters = parameters,
                      .parameter_count = fields.count};
  macro->source = script->kept;
  (void)vv_vec_ensure(&sql->macros, sql->macro_names.count + 1);
  sql->macros.items[vv_strings_intern(&sql->macro_names, name)] = macro;
  return true;
}
