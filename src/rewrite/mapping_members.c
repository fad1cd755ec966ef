// The lines under a class's heading:
//
//   TYPE FIELD -> NAME
//   [FIRST:LAST:]TYPE [CLASS.]METHOD(TYPES)[:ORIGINAL_FIRST[:ORIGINAL_LAST]] -> NAME
//   # {"id":"...", ...}
//
// Inlined code has a line for each frame, all with the same range, and the innermost first.
#include "base/file.h"
#include "rewrite/mapping.h"

typedef struct {
  vv_text result, name, parameters, obfuscated;
  vv_mapped_range range;
  bool has_range, has_original_lines;
} method_line;

typedef struct {
  vv_mapping *mapping;
  uint32_t holder;
  bool is_in_members;
  // The latest line, which the next may show to have been inlined.
  method_line pending;
  uint32_t pending_method;
  vv_mapped_range innermost;
} class_parser;

static bool consume_range(vv_text *text, int64_t *first, int64_t *last) {
  if (!text->size || !vv_is_digit(*text->data) || !vv_text_consume_int(text, first)) return false;
  *last = *first;
  vv_text rest = *text;
  if (vv_text_consume(&rest, ":") && vv_text_consume_int(&rest, last)) *text = rest;
  return true;
}

static bool parse_method(vv_text left, method_line *line) {
  vv_mapped_range *range = &line->range;
  line->has_range = consume_range(&left, &range->first, &range->last);
  if (line->has_range && !vv_text_consume(&left, ":")) return false;
  line->result = vv_text_split(&left, ' ');
  line->name = vv_text_trim(vv_text_split(&left, '('));
  line->parameters = vv_text_split(&left, ')');
  if (!left.data || !line->name.size) return false;
  range->original_first = range->first;
  range->original_last = range->last;
  line->has_original_lines = vv_text_consume(&left, ":") &&
                             consume_range(&left, &range->original_first, &range->original_last);
  return !left.size;
}

static vv_string intern_without_spaces(vv_mapping *self, vv_text text) {
  self->scratch.count = 0;
  while (text.size) vv_buffer_append(&self->scratch, vv_text_split(&text, ' '));
  return vv_strings_intern(&self->strings, vv_buffer_text(&self->scratch));
}

static uint32_t add_method(vv_mapping *self, uint32_t holder, const method_line *line) {
  vv_text owner = vv_qualifier(line->name);
  vv_mapped_method method = {.owner = owner.size ? vv_strings_intern(&self->strings, owner)
                                                 : self->classes.items[holder].original,
                             .name = vv_strings_intern(&self->strings, vv_last_part(line->name)),
                             .parameters = intern_without_spaces(self, line->parameters),
                             .result = vv_strings_intern(&self->strings, line->result),
                             .holder = holder,
                             .next_alias = VV_NONE,
                             .first_range = VV_NONE};
  vv_key key = {vv_pack(method.owner, method.name), vv_pack(method.parameters, method.result),
                vv_pack(holder, vv_strings_intern(&self->strings, line->obfuscated))};
  uint32_t index = vv_keyset_add(&self->method_keys, key);
  if (index < self->methods.count) return index;

  uint32_t overloads = vv_keyset_add(&self->overload_keys, (vv_key){key.a, holder, 0});
  if (overloads == self->first_overloads.count) vv_vec_push(&self->first_overloads, VV_NONE);
  method.next_overload = self->first_overloads.items[overloads];
  self->first_overloads.items[overloads] = index;
  vv_vec_push(&self->methods, method);
  return index;
}

// The pending line is the outermost frame: a method that the obfuscated class really has.
static void settle_pending(class_parser *parser) {
  vv_mapping *self = parser->mapping;
  if (parser->pending_method == VV_NONE) return;
  vv_mapped_method *method = &self->methods.items[parser->pending_method];
  if (!method->has_code) {
    uint64_t key = self->method_keys.keys.items[parser->pending_method].c;
    uint32_t *first = vv_map_at(&self->first_aliases, key);
    method->next_alias = *first;
    *first = parser->pending_method;
    method->has_code = true;
  }
  if (parser->pending.has_range) {
    parser->innermost.next = method->first_range;
    method->first_range = (uint32_t)self->ranges.count;
    vv_vec_push(&self->ranges, parser->innermost);
  }
  parser->pending_method = VV_NONE;
}

// Two methods on one line of the source share a range too, but have no original lines.
static bool calls_pending(const class_parser *parser, const method_line *line) {
  const method_line *pending = &parser->pending;
  return parser->pending_method != VV_NONE && pending->has_range && line->has_range &&
         line->has_original_lines && pending->range.first == line->range.first &&
         pending->range.last == line->range.last &&
         vv_text_equal(pending->obfuscated, line->obfuscated);
}

static bool take_member(class_parser *parser, vv_text text) {
  method_line line = {0};
  vv_text left;
  parser->is_in_members = true;
  if (!vv_mapping_split_line(text, &left, &line.obfuscated)) return false;
  if (!memchr(left.data, '(', left.size)) {
    settle_pending(parser);
    return true;
  }
  if (!parse_method(left, &line)) return false;
  line.range.method = add_method(parser->mapping, parser->holder, &line);
  if (!calls_pending(parser, &line)) {
    settle_pending(parser);
    parser->innermost = line.range;
  }
  parser->pending = line;
  parser->pending_method = line.range.method;
  return true;
}

// R8's notes are flat JSON objects, with either kind of quotes. Absent if there is no such key.
static vv_text note_value(vv_text note, const char *key) {
  const char *found = vv_text_find(note, key);
  vv_text rest = vv_text_between(found ? found : vv_text_end(note), vv_text_end(note));
  vv_text_split(&rest, ':');
  rest = rest.size ? vv_text_trim(rest) : rest;
  if (!rest.size) return (vv_text){0};
  char quote = *rest.data;
  rest = vv_text_skip(rest, 1);
  return vv_text_split(&rest, quote);
}

static void take_note(class_parser *parser, vv_text note) {
  vv_mapping *self = parser->mapping;
  if (!parser->is_in_members && vv_text_find(note, "sourceFile")) {
    self->classes.items[parser->holder].source_file = note_value(note, "fileName");
  }
  if (parser->pending_method == VV_NONE) return;
  vv_mapped_method *method = &self->methods.items[parser->pending_method];
  if (vv_text_find(note, "r8.synthesized")) method->is_synthetic = true;
  const char *id = vv_text_find(note, "r8.residualsignature");
  const char *descriptor = id ? memchr(note.data, '(', note.size) : NULL;
  if (descriptor) {
    vv_text rest = vv_text_between(descriptor, vv_text_end(note));
    method->residual = vv_text_split(&rest, descriptor[-1]);
  }
}

static void parse_class(vv_mapping *self, uint32_t holder) {
  vv_mapped_class *mapped = &self->classes.items[holder];
  if (mapped->is_parsed) return;
  mapped->is_parsed = true;
  class_parser parser = {.mapping = self, .holder = holder, .pending_method = VV_NONE};
  vv_text rest = mapped->members;
  for (size_t number = mapped->line; rest.size && !self->has_failed; number++) {
    vv_text line = vv_text_trim(vv_without_bom(vv_text_split(&rest, '\n')));
    if (vv_text_starts(line, "#")) {
      take_note(&parser, line);
    } else if (line.size && !take_member(&parser, line)) {
      self->has_failed = true;
      vv_mapping_bad_line(self, number, line, &self->failure);
    }
  }
  settle_pending(&parser);
}

uint32_t vv_mapping_aliases(vv_mapping *mapping, uint32_t holder, vv_text obfuscated) {
  parse_class(mapping, holder);
  return vv_map_get(&mapping->first_aliases,
                    vv_pack(holder, vv_strings_find(&mapping->strings, obfuscated)));
}

uint32_t vv_mapping_overloads(vv_mapping *mapping, uint32_t holder, vv_string owner,
                              vv_string name) {
  parse_class(mapping, holder);
  uint32_t key = vv_keyset_find(&mapping->overload_keys, (vv_key){vv_pack(owner, name), holder, 0});
  return key == VV_NONE ? VV_NONE : mapping->first_overloads.items[key];
}

vv_text vv_mapping_source_file(vv_mapping *mapping, uint32_t holder) {
  parse_class(mapping, holder);
  return mapping->classes.items[holder].source_file;
}
