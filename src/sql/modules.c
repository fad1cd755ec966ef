#include "sql/modules.h"

#include <stdio.h>

#include "sql/lexer.h"
#include "sql/script.h"
#include "sql/suggestion.h"

vv_module_name vv_module_name_of(const vv_embedded_file *module) {
  vv_module_name name;
  snprintf(name.text, sizeof name.text, "%.*s", (int)(strlen(module->name) - strlen(".sql")),
           module->name);
  for (char *slash; (slash = strchr(name.text, '/'));) *slash = '.';
  return name;
}

vv_text vv_module_take_definition(vv_text *rest) {
  while (rest->size && !vv_sql_take(rest, "CREATE NATIVE TABLE") &&
         !vv_sql_take(rest, "CREATE VIEW") && !vv_sql_take(rest, "CREATE PERFETTO FUNCTION")) {
    vv_sql_take_token(rest);
  }
  return vv_sql_take_token(rest);
}

const vv_embedded_file *vv_module_defining(vv_text name) {
  for (const vv_embedded_file *module = VV_SQL_MODULES; module->name; module++) {
    for (vv_text rest = module->text; rest.size;) {
      if (vv_sql_names(vv_module_take_definition(&rest), name)) return module;
    }
  }
  return NULL;
}

static bool include(vv_sql *sql, const vv_embedded_file *module, vv_error *error) {
  VV_EACH (included, &sql->modules) {
    if (*included == module) return true;
  }
  vv_script script = {sql, module->name, module->text, module->text, NULL, true};
  sqlite3_stmt *result;  // no module prints anything
  if (!vv_script_next(&script, &result, error)) return false;
  vv_vec_push(&sql->modules, module);
  return true;
}

// A final star stands for any ending.
static bool matches(vv_text wanted, const char *name) {
  if (!vv_text_ends(wanted, "*")) return vv_text_is(wanted, name);
  return !strncmp(name, wanted.data, wanted.size - 1);
}

static bool fail_unknown(const vv_script *script, vv_text wanted, vv_error *error) {
  vv_suggestion nearest = vv_suggestion_for(wanted);
  for (const vv_embedded_file *module = VV_SQL_MODULES; module->name; module++) {
    vv_suggestion_offer(&nearest, vv_text_of(vv_module_name_of(module).text));
  }
  vv_fail(error, "no such module: %.*s", VV_TEXT_ARGS(wanted));
  const char *hint = *nearest.hint ? nearest.hint : "'.modules' in 'vivace shell' lists them";
  return vv_script_fail_at(script, wanted.data, hint, error);
}

bool vv_script_include(vv_script *script, vv_error *error) {
  if (!vv_sql_take(&script->rest, "PERFETTO MODULE")) {
    return vv_script_expected(script, "PERFETTO MODULE", error);
  }
  vv_text wanted = vv_sql_peek_token(script->rest);
  do {
    vv_text part = vv_sql_peek_token(script->rest);
    if (!vv_sql_is_word(part) && !vv_text_is(part, "*")) {
      return vv_script_expected(script, "the name of a module", error);
    }
    wanted = vv_text_between(wanted.data, vv_text_end(vv_sql_take_token(&script->rest)));
  } while (vv_sql_take(&script->rest, "."));
  if (vv_sql_peek_token(script->rest).size && !vv_sql_take(&script->rest, ";")) {
    return vv_script_expected(script, "a semicolon", error);
  }
  bool found = false;
  for (const vv_embedded_file *module = VV_SQL_MODULES; module->name; module++) {
    if (!matches(wanted, vv_module_name_of(module).text)) continue;
    if (!include(script->sql, module, error)) return false;
    found = true;
  }
  return found || fail_unknown(script, wanted, error);
}
