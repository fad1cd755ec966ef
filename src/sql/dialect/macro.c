#include "sql/dialect/macro.h"

#include "sql/lexer.h"
#include "sql/script.h"

// The bytes that macros may add to a statement. Each piece and call counts as some, so that this
// also bounds the time that empty ones take.
enum { GROWTH_LIMIT_MB = 16, STEP_COST = 16 };

typedef struct {
  vv_script *script;
  vv_expansion *out;
  int64_t budget;
  unsigned depth;
} expander;

// The text that is being expanded: the statement, or the body of a macro in one call.
typedef struct {
  const vv_macro *macro;
  const char *call;
  size_t first_bound;  // of the arguments
} scope;

static vv_piece piece_in(const scope *where, vv_text text) {
  return (vv_piece){text, where->macro, where->call, 0};
}

static bool fail_at(const expander *self, const scope *where, vv_text token, vv_error *error) {
  return vv_script_fail_in(self->script, piece_in(where, token), NULL, error);
}

static void add_piece(expander *self, vv_piece piece) {
  vv_expansion *out = self->out;
  if (!piece.text.size) return;
  vv_vec_push(&out->pieces, piece);
  self->budget -= (int64_t)piece.text.size + STEP_COST;
}

// The number of the parameter that the token names, or -1.
static ptrdiff_t find_parameter(const scope *where, vv_text token) {
  if (!where->macro || !vv_text_consume(&token, "$")) return -1;
  for (size_t i = 0; i < where->macro->parameter_count; i++) {
    if (vv_text_equal(token, where->macro->parameters[i])) return (ptrdiff_t)i;
  }
  return -1;
}

static void add_argument(expander *self, const scope *where, size_t number) {
  const size_t *bounds = &self->out->bounds.items[where->first_bound + number];
  for (size_t i = bounds[0]; i < bounds[1]; i++) add_piece(self, self->out->pieces.items[i]);
}

// SQLite reads 1_000_000 only since 3.46.
static bool has_digit_separators(vv_text token) {
  if (!vv_is_digit(*token.data) || !memchr(token.data, '_', token.size)) return false;
  for (size_t i = 1; i < token.size; i++) {
    bool separates = token.data[i] == '_' && token.data[i - 1] != '_' && i + 1 < token.size;
    if (!separates && !vv_is_digit(token.data[i])) return false;
  }
  return true;
}

static bool expand(expander *self, vv_text text, const scope *where, vv_error *error);

// NULL if there is none.
static const vv_macro *find_macro(const expander *self, vv_text name) {
  const vv_sql *sql = self->script->sql;
  vv_string number = vv_strings_find(&sql->macro_names, name);
  return number ? sql->macros.items[number] : NULL;
}

// One stands before the first argument of a call, and one after each.
static void add_bound(expander *self) { vv_vec_push(&self->out->bounds, self->out->pieces.count); }

// Of the latest call.
static size_t argument_count(const expander *self, const scope *call) {
  return self->out->bounds.count - call->first_bound - 1;
}

static bool expand_arguments(expander *self, vv_text list, const scope *where, vv_error *error) {
  add_bound(self);
  while (vv_sql_peek_token(list).size) {
    if (!expand(self, vv_sql_take_item(&list), where, error)) return false;
    add_bound(self);
  }
  return true;
}

// The pieces of the arguments give way to those that were made of them.
static void end_call(expander *self, const scope *call, size_t first_made) {
  vv_expansion *out = self->out;
  size_t kept = out->bounds.items[call->first_bound];
  for (size_t i = first_made; i < out->pieces.count; i++)
    out->pieces.items[kept++] = out->pieces.items[i];
  out->pieces.count = kept;
  out->bounds.count = call->first_bound;
}

static bool expand_body(expander *self, const scope *call, vv_error *error) {
  size_t first_made = self->out->pieces.count;
  if (!expand(self, call->macro->body, call, error)) return false;
  end_call(self, call, first_made);
  return true;
}

// What is left of an argument that is a list in parentheses.
typedef struct {
  size_t piece, end;
  size_t used;  // bytes of that piece
  int depth;
} list_reader;

// Adds the pieces of the next item. False if there is none.
static bool add_item(expander *self, list_reader *list) {
  bool has_token = false;
  for (; list->piece < list->end; list->piece++, list->used = 0) {
    vv_piece part = self->out->pieces.items[list->piece];
    const char *whole = part.text.data;
    part.text = vv_text_skip(part.text, list->used);
    for (vv_text rest = part.text, token; (token = vv_sql_take_token(&rest)).size;) {
      list->depth -= vv_text_is(token, ")");
      bool is_outside = !list->depth, parts_items = list->depth == 1 && vv_text_is(token, ",");
      list->depth += vv_text_is(token, "(");
      if (has_token && (is_outside || parts_items)) {
        part.text = vv_text_between(part.text.data, token.data);
        add_piece(self, part);
        list->used = (size_t)(rest.data - whole);
        return true;
      }
      if (is_outside) part.text = rest;
      has_token |= !is_outside;
    }
    if (has_token) add_piece(self, part);
  }
  return false;
}

// For built-in macros that take lists. `_each!(name, shared, (a, b), (x, y, z))` becomes
// `name!(shared, a, x) name!(shared, b, y)`. These are its arguments.
enum { EACH_NAME, EACH_SHARED, EACH_FIRST_LIST, MOST_LISTS = 3 };

// NULL unless there is a list for each of its parameters but the first.
static const vv_macro *macro_for_each(const expander *self, const scope *call) {
  size_t count = argument_count(self, call);
  if (count <= EACH_FIRST_LIST || count > EACH_FIRST_LIST + MOST_LISTS) return NULL;
  const size_t *name = &self->out->bounds.items[call->first_bound + EACH_NAME];
  if (name[0] == name[1]) return NULL;
  const vv_macro *macro = find_macro(self, vv_sql_peek_token(self->out->pieces.items[*name].text));
  return macro && macro->parameter_count == count - 1 ? macro : NULL;
}

// Adds the next item of each list as an argument. Returns how many had one.
static size_t add_items(expander *self, list_reader *lists, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (!add_item(self, &lists[i])) return i;
    add_bound(self);
  }
  return count;
}

static bool expand_each(expander *self, const scope *call, vv_error *error) {
  vv_expansion *out = self->out;
  scope inner = {macro_for_each(self, call), call->call, out->bounds.count};
  if (!inner.macro) {
    return vv_fail(error, "_each! takes a macro, a value, and a list for each further parameter");
  }
  list_reader lists[MOST_LISTS];
  size_t list_count = argument_count(self, call) - EACH_FIRST_LIST, first_made = out->pieces.count;
  for (size_t i = 0; i < list_count; i++) {
    const size_t *bounds = &out->bounds.items[call->first_bound + EACH_FIRST_LIST + i];
    lists[i] = (list_reader){.piece = bounds[0], .end = bounds[1]};
  }
  while (self->budget >= 0) {
    size_t made = out->pieces.count;
    add_bound(self);
    add_argument(self, call, EACH_SHARED);
    add_bound(self);
    size_t items = add_items(self, lists, list_count);
    if (!items) {
      out->pieces.count = made;
      break;
    }
    if (items < list_count) return vv_fail(error, "a list given to a macro has too many items");
    if (!expand_body(self, &inner, error)) return false;
  }
  end_call(self, call, first_made);
  return true;
}

// After the arguments have been expanded.
static bool expand_called(expander *self, const scope *call, vv_text name, const scope *where,
                          vv_error *error) {
  size_t wanted = call->macro->parameter_count;
  if (vv_text_is(name, "_each")) return expand_each(self, call, error);
  if (argument_count(self, call) == wanted) return expand_body(self, call, error);
  vv_fail(error, "%.*s! takes %zu argument%s", VV_TEXT_ARGS(name), wanted, wanted == 1 ? "" : "s");
  return fail_at(self, where, name, error);
}

// `rest` is after the exclamation mark.
static bool expand_call(expander *self, vv_text name, vv_text *rest, const scope *where,
                        vv_error *error) {
  scope call = {find_macro(self, name), where->call ?: name.data, self->out->bounds.count};
  if (!call.macro) return vv_script_fail_for_macro(self->script, piece_in(where, name), error);
  vv_text list = vv_sql_take_unit(rest);
  self->budget -= (int64_t)(list.size + call.macro->body.size) * (self->depth > 0) + STEP_COST;
  if (list.size < 2 || !vv_sql_is_balanced(list)) {
    vv_fail(error, "the call of %.*s! lacks its closing parenthesis", VV_TEXT_ARGS(name));
    return fail_at(self, where, name, error);
  }
  if (self->depth == VV_MAX_NESTING) {
    vv_fail(error, "macros nest more than %d deep", VV_MAX_NESTING);
    return fail_at(self, where, name, error);
  }
  self->depth++;
  bool succeeded = expand_arguments(self, vv_sql_inside(list), where, error) &&
                   expand_called(self, &call, name, where, error);
  self->depth--;
  return succeeded;
}

static bool begins_call(vv_text name, vv_text *rest) {
  vv_text after = *rest;
  if (!vv_sql_is_word(name) || !vv_text_is(vv_sql_take_token(&after), "!") ||
      !vv_sql_begins(after, "(")) {
    return false;
  }
  *rest = after;
  return true;
}

static bool expand(expander *self, vv_text text, const scope *where, vv_error *error) {
  const char *unadded = text.data;
  for (vv_text rest = text, token; (token = vv_sql_take_token(&rest)).size;) {
    ptrdiff_t parameter = find_parameter(where, token);
    bool is_call = parameter < 0 && begins_call(token, &rest);
    if (parameter < 0 && !is_call && !has_digit_separators(token)) continue;
    add_piece(self, piece_in(where, vv_text_between(unadded, token.data)));
    if (parameter >= 0) {
      add_argument(self, where, parameter);
    } else if (!is_call) {
      for (vv_text digits = token; digits.data;) {
        add_piece(self, piece_in(where, vv_text_split(&digits, '_')));
      }
    } else if (!expand_call(self, token, &rest, where, error)) {
      return false;
    }
    if (self->budget < 0) {
      vv_fail(error, "macros expand to more than %d MB", GROWTH_LIMIT_MB);
      return fail_at(self, where, token, error);
    }
    unadded = rest.data;
  }
  add_piece(self, piece_in(where, vv_text_between(unadded, vv_text_end(text))));
  return true;
}

// What is missing at the end is missing after the statement, even if a macro ends that.
static void join_pieces(vv_expansion *out, vv_text statement) {
  vv_vec_push(&out->pieces, (vv_piece){.text = {vv_text_end(statement), 0}});
  out->text.count = 0;
  VV_EACH (piece, &out->pieces) {
    // Two minus signs that meet would begin a comment.
    if (vv_text_ends(vv_buffer_text(&out->text), "-") && vv_text_starts(piece->text, "-")) {
      vv_vec_push(&out->text, ' ');
    }
    piece->offset = out->text.count;
    vv_buffer_append(&out->text, piece->text);
  }
}

void vv_expand_nothing(vv_expansion *expansion, vv_text statement) {
  expansion->pieces.count = 0;
  vv_vec_push(&expansion->pieces, (vv_piece){.text = statement});
  join_pieces(expansion, statement);
}

bool vv_expand_macros(vv_script *script, vv_text statement, vv_error *error) {
  vv_expansion *out = &script->expansion;
  out->pieces.count = out->bounds.count = 0;
  expander self = {script, out, (GROWTH_LIMIT_MB << 20) + (int64_t)statement.size, 0};
  if (!expand(&self, statement, &(scope){0}, error)) return false;
  join_pieces(out, statement);
  return true;
}

vv_piece vv_expansion_origin(const vv_expansion *expansion, const char *place) {
  size_t offset = place - expansion->text.items;
  const vv_piece *piece = vv_vec_last(&expansion->pieces);
  while (piece->offset > offset) piece--;
  return (vv_piece){vv_text_skip(piece->text, offset - piece->offset), piece->macro, piece->call,
                    offset};
}

void vv_expansion_free(vv_expansion *expansion) {
  vv_vec_free(&expansion->text);
  vv_vec_free(&expansion->pieces);
  vv_vec_free(&expansion->bounds);
}
