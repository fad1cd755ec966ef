#include "sql/modules.h"

#include "base/embedded.h"
#include "sql/dialect/parts.h"
#include "sql/dialect/statements.h"
#include "sql/missing.h"
#include "sql/suggestion.h"

extern const vv_embedded_file VV_SQL_MODULES[];

vv_module *vv_module_add(vv_sql *sql, vv_text package, const char *file, vv_source source) {
  size_t stem = strlen(file) - strlen(".sql");
  char *name = vv_arena_alloc(&sql->memory, package.size + stem + sizeof "."), *end = name;
  if (package.size) end = stpcpy(mempcpy(name, package.data, package.size), ".");
  *(char *)mempcpy(end, file, stem) = '\0';
  for (char *slash; (slash = strchr(name, '/'));) *slash = '.';

  vv_module *module = vv_arena_alloc(&sql->memory, sizeof *module);
  *module = (vv_module){.name = name, .source = source};
  VV_EACH (other, &sql->modules) {
    if (!strcmp((*other)->name, name)) return *other = module;
  }
  vv_vec_push(&sql->modules, module);
  return module;
}

void vv_modules_set_up(vv_sql *sql) {
  for (const vv_embedded_file *file = VV_SQL_MODULES; file->name; file++) {
    vv_module_add(sql, (vv_text){0}, file->name, (vv_source){file->name, file->text})->is_built_in =
        true;
  }
}

vv_text vv_module_take_definition(vv_text *rest) {
  while (rest->size) {
    if (!vv_sql_is_among(vv_sql_take_token(rest), "CREATE")) continue;
    vv_text word;
    do {
      word = vv_sql_take_token(rest);
    } while (vv_sql_is_among(word, "OR REPLACE PERFETTO NATIVE VIRTUAL"));
    if (vv_sql_is_among(word, "TABLE VIEW FUNCTION MACRO")) break;
  }
  return vv_sql_take_token(rest);
}

const vv_module *vv_module_defining(const vv_sql *sql, vv_text name) {
  VV_EACH (module, &sql->modules) {
    for (vv_text rest = (*module)->source.text; rest.size;) {
      if (vv_sql_names(vv_module_take_definition(&rest), name)) return *module;
    }
  }
  return NULL;
}

static bool run_module(vv_sql *sql, vv_module *module, vv_error *error) {
  vv_source source = module->source;
  if (!module->is_built_in) {
    if (!vv_source_check(source, error)) return false;
    source.text = vv_source_copy(vv_arena_alloc(&sql->memory, source.text.size + 1), source.text);
  }
  vv_script script = vv_script_of(sql, source);
  script.is_built_in = module->is_built_in;
  script.kept = source;
  sql->include_depth++;
  module->is_being_included = true;
  module->is_included = vv_script_run_all(&script, error);
  module->is_being_included = false;
  sql->include_depth--;
  return module->is_included;
}

// `place` is in the statement that asks for it.
static bool include(vv_script *script, vv_module *module, const char *place, vv_error *error) {
  if (module->is_included) return true;
  if (module->is_being_included) {
    vv_fail(error, "the module %s includes itself", module->name);
  } else if (script->sql->include_depth == VV_MAX_NESTING) {
    vv_fail(error, "modules include each other more than %d deep", VV_MAX_NESTING);
  } else if (run_module(script->sql, module, error)) {
    return true;
  } else {
    return vv_fail(error, "%s\nincluded at %s", error->message,
                   vv_script_place(script, place).name);
  }
  return vv_script_fail_at(script, place, NULL, error);
}

// A final star stands for any ending, but for that of a module which is asking.
static bool matches(vv_text wanted, const vv_module *module) {
  if (!vv_text_ends(wanted, "*")) return vv_text_is(wanted, module->name);
  return !strncmp(module->name, wanted.data, wanted.size - 1) && !module->is_being_included;
}

static bool fail_unknown(const vv_script *script, vv_text wanted, vv_error *error) {
  vv_suggestion nearest = vv_suggestion_for(wanted);
  VV_EACH (module, &script->sql->modules) {
    vv_suggestion_offer(&nearest, vv_text_of((*module)->name));
  }
  vv_explain_missing(wanted, &nearest);
  vv_fail(error, "no such module: %.*s", VV_TEXT_ARGS(wanted));
  const char *hint = *nearest.hint ? nearest.hint : "'.modules' in 'vivace shell' lists them";
  return vv_script_fail_at(script, wanted.data, hint, error);
}

bool vv_script_include(vv_script *script, vv_error *error) {
  vv_text wanted = vv_sql_peek_token(script->rest);
  do {
    vv_text part = vv_sql_peek_token(script->rest);
    if (!vv_sql_is_word(part) && !vv_text_is(part, "*")) {
      return vv_script_expected(script, "the name of a module", error);
    }
    wanted = vv_text_between(wanted.data, vv_text_end(vv_sql_take_token(&script->rest)));
  } while (vv_sql_take(&script->rest, ".") || vv_sql_take(&script->rest, "-"));
  if (!vv_take_end(script, error)) return false;
  bool found = false;
  VV_EACH (module, &script->sql->modules) {
    if (!matches(wanted, *module)) continue;
    if (!include(script, *module, wanted.data, error)) return false;
    found = true;
  }
  return found || fail_unknown(script, wanted, error);
}
