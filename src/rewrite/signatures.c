#include "rewrite/signatures.h"

vv_location vv_consume_location(vv_text *text) {
  vv_text rest = *text;
  vv_location place = {.whole = vv_consume_group(&rest, ".-: ")};
  vv_text number = place.whole;
  place.file = vv_text_split(&number, ':');
  if (!number.size || !vv_text_to_int(number, &place.line)) return (vv_location){0};
  *text = rest;
  return place;
}

// The range that holds the line, if exactly one of the candidates has one.
static const vv_mapped_range *find_range(const vv_java_renamer *self, int64_t line) {
  const vv_mapping *mapping = self->mapping;
  const vv_mapped_range *found = NULL;
  VV_EACH (index, &self->candidates.methods) {
    uint32_t at = mapping->methods.items[*index].first_range;
    for (; at != VV_NONE; at = mapping->ranges.items[at].next) {
      const vv_mapped_range *range = &mapping->ranges.items[at];
      if (line < range->first || line > range->last) continue;
      if (found) return NULL;
      found = range;
      break;
    }
  }
  return found;
}

static int64_t original_line(const vv_mapped_range *range, int64_t line) {
  bool is_parallel = range->original_last > range->original_first &&
                     range->original_last - range->original_first == range->last - range->first;
  return range->original_first + (is_parallel ? line - range->first : 0);
}

static void put_source_file(vv_java_renamer *self, const vv_mapped_method *method, vv_text given) {
  uint32_t home = vv_map_get(&self->mapping->by_original, method->owner);
  vv_text noted = home == VV_NONE ? (vv_text){0} : vv_mapping_source_file(self->mapping, home);
  bool is_real = home == method->holder && vv_qualifier(given).size;
  if (noted.size || is_real) return vv_buffer_append(&self->name, noted.size ? noted : given);
  vv_text simple = vv_last_part(vv_mapping_text(self->mapping, method->owner));
  vv_buffer_append(&self->name, vv_text_split(&simple, '$'));
  vv_spell(&self->name, ".java");
}

// The word before the name is its type only if it fits: it may be "at".
static void put_result(vv_java_renamer *self, const vv_signature *found, uint32_t shown) {
  vv_candidates *candidates = &self->candidates;
  if (!found->method.result.size) return;
  bool is_type = !candidates->methods.count && found->place.whole.data;
  VV_EACH (index, &candidates->methods) {
    is_type |= vv_method_returns(self->mapping, *index, found->word_before, &candidates->scratch);
  }
  if (!is_type) return;
  self->name.count = found->size_before;
  if (shown == VV_NONE) {
    vv_spell_renamed_types(self, &self->name, found->word_before, false);
  } else {
    vv_spell_string(self, &self->name, self->mapping->methods.items[shown].result);
  }
  vv_spell(&self->name, " ");
}

static void put_unsure_method(vv_java_renamer *self, const vv_signature *found) {
  const vv_candidates *candidates = &self->candidates;
  vv_method_reference bare = {found->method.holder, found->method.name, {0}, {0}};
  if (!candidates->methods.count || candidates->may_be_kept) {
    vv_spell_kept_method(self, &self->choices, &bare, false);
    vv_end_choice(self);
  }
  VV_EACH (index, &candidates->methods) {
    vv_spell_owner(self, &self->choices, *index);
    vv_spell_string(self, &self->choices, self->mapping->methods.items[*index].name);
    vv_end_choice(self);
  }
  vv_spell_choices(self);
  if (!found->method.parameters.data) return;
  vv_spell(&self->name, "(");
  vv_spell_renamed_types(self, &self->name, found->method.parameters, false);
  vv_spell(&self->name, ")");
}

void vv_spell_signature(vv_java_renamer *self, const vv_signature *found) {
  vv_candidates *candidates = &self->candidates;
  vv_buffer *out = &self->name;
  vv_find_candidates(self->mapping, &found->method, candidates);
  const vv_mapped_range *holding =
      found->place.whole.data ? find_range(self, found->place.line) : NULL;
  int64_t line = holding ? original_line(holding, found->place.line) : found->place.line;
  bool is_sure = candidates->methods.count == 1 && !candidates->may_be_kept;
  uint32_t shown = holding ? holding->method : is_sure ? candidates->methods.items[0] : VV_NONE;
  put_result(self, found, shown);
  if (shown == VV_NONE) {
    put_unsure_method(self, found);
    if (found->place.whole.data) vv_buffer_printf(out, "(%.*s)", VV_TEXT_ARGS(found->place.whole));
    return;
  }
  const vv_mapped_method method = self->mapping->methods.items[shown];
  vv_spell_owner(self, out, shown);
  vv_spell_string(self, out, method.name);
  if (found->method.parameters.data) {
    vv_spell(out, "(");
    vv_append_types(out, vv_mapping_text(self->mapping, method.parameters), ", ", false);
    vv_spell(out, ")");
  }
  if (!found->place.whole.data) return;
  vv_spell(out, "(");
  put_source_file(self, &method, found->place.file);
  vv_buffer_printf(out, ":%lld)", (long long)line);
}
