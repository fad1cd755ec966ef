#include "rewrite/original_method.h"

static void append_obfuscated_type(const vv_mapping *mapping, vv_text type, vv_buffer *out) {
  vv_text element = vv_element_type(type);
  uint32_t index = vv_mapping_find_original(mapping, element);
  vv_buffer_append(out, index == VV_NONE
                            ? element
                            : vv_mapping_text(mapping, mapping->classes.items[index].obfuscated));
  vv_buffer_append(out, vv_text_skip(type, element.size));
}

// Removes one type from a descriptor such as "I[La/b;", and appends it as Java spells it.
static void append_described_type(vv_text *descriptor, vv_buffer *out) {
  static const char CODES[] = "ZBCSIJFDV";
  static const char *const PRIMITIVES[] = {"boolean", "byte",  "char",   "short", "int",
                                           "long",    "float", "double", "void"};
  size_t dimensions = 0;
  while (vv_text_consume(descriptor, "[")) dimensions++;
  if (vv_text_consume(descriptor, "L")) {
    vv_text name = vv_text_split(descriptor, ';');
    for (size_t i = 0; i < name.size; i++) {
      vv_vec_push(out, name.data[i] == '/' ? '.' : name.data[i]);
    }
  } else if (descriptor->size) {
    const char *code = memchr(CODES, *descriptor->data, VV_LENGTH(PRIMITIVES));
    vv_buffer_append(out, vv_text_of(code ? PRIMITIVES[code - CODES] : "?"));
    *descriptor = vv_text_skip(*descriptor, 1);
  }
  while (dimensions--) vv_buffer_append(out, vv_text_of("[]"));
}

// Whether the method's parameters, or its result, are those given once they are obfuscated.
static bool has_types(const vv_mapping *mapping, uint32_t index, bool of_result, vv_text given,
                      vv_buffer *scratch) {
  const vv_mapped_method *method = &mapping->methods.items[index];
  vv_text own = vv_mapping_text(mapping, of_result ? method->result : method->parameters);
  if (method->residual.size) {
    vv_text result = vv_text_skip(method->residual, 1), parameters = vv_text_split(&result, ')');
    own = of_result ? result : parameters;
  }
  while (own.size && given.size) {
    scratch->count = 0;
    if (method->residual.size) {
      append_described_type(&own, scratch);
    } else {
      append_obfuscated_type(mapping, vv_next_type(&own), scratch);
    }
    vv_text type = vv_buffer_text(scratch), wanted = vv_next_type(&given);
    if (!vv_text_equal(wanted, type) && !vv_text_equal(wanted, vv_last_part(type))) return false;
  }
  return !own.size && !given.size;
}

bool vv_method_returns(const vv_mapping *mapping, uint32_t method, vv_text type,
                       vv_buffer *scratch) {
  return has_types(mapping, method, true, type, scratch);
}

typedef enum { BY_PARAMETERS, BY_RESULT, BY_ORIGIN } criterion;

static bool fits(const vv_mapping *mapping, uint32_t index, criterion by, vv_text given,
                 vv_buffer *scratch) {
  if (by != BY_ORIGIN) return has_types(mapping, index, by == BY_RESULT, given, scratch);
  // The instrumenter neither traces nor counts the compiler's forwarders.
  const vv_mapped_method *method = &mapping->methods.items[index];
  return !method->is_synthetic &&
         !vv_text_starts(vv_mapping_text(mapping, method->name), "access$");
}

// Keeps those that fit; or, if none does, keeps all and returns false.
static bool narrow(const vv_mapping *mapping, vv_candidates *found, criterion by, vv_text given) {
  size_t kept = 0;
  VV_EACH (index, &found->methods) {
    if (fits(mapping, *index, by, given, &found->scratch)) found->methods.items[kept++] = *index;
  }
  if (kept) found->methods.count = kept;
  return kept;
}

void vv_find_candidates(vv_mapping *mapping, const vv_method_reference *reference,
                        vv_candidates *found) {
  found->methods.count = 0;
  for (uint32_t index = vv_mapping_aliases(mapping, reference->holder, reference->name);
       index != VV_NONE; index = mapping->methods.items[index].next_alias) {
    vv_vec_push(&found->methods, index);
  }
  found->may_be_kept = found->methods.count && reference->parameters.data &&
                       !narrow(mapping, found, BY_PARAMETERS, reference->parameters);
  if (reference->result.data) narrow(mapping, found, BY_RESULT, reference->result);
  narrow(mapping, found, BY_ORIGIN, (vv_text){0});
}

void vv_append_types(vv_buffer *out, vv_text types, const char *separator, bool simple) {
  for (const char *before = ""; types.size; before = separator) {
    vv_text type = vv_next_type(&types);
    vv_buffer_append(out, vv_text_of(before));
    vv_buffer_append(out, simple ? vv_last_part(type) : type);
  }
}

// How much of its parameters a name must show.
typedef enum { NO_TYPES, SIMPLE_TYPES, FULL_TYPES } detail;

static bool is_reference_type(vv_text type) {
  return vv_qualifier(type).size || vv_text_ends(type, "]") ||
         (type.size && (*type.data < 'a' || *type.data > 'z'));
}

// A mapping does not say which methods are bridges. One that has Object where its namesake has
// other classes, and is otherwise the same, nearly always is.
static detail detail_against(vv_text own, vv_text other) {
  bool is_bridge = true, looks_the_same = true;
  while (own.size && other.size) {
    vv_text ours = vv_next_type(&own), theirs = vv_next_type(&other);
    is_bridge &= vv_text_equal(ours, theirs) ||
                 (vv_text_is(theirs, "java.lang.Object") && is_reference_type(ours));
    looks_the_same &= vv_text_equal(vv_last_part(ours), vv_last_part(theirs));
  }
  if (own.size || other.size) return SIMPLE_TYPES;
  return is_bridge ? NO_TYPES : looks_the_same ? FULL_TYPES : SIMPLE_TYPES;
}

static detail detail_in(vv_mapping *mapping, uint32_t holder, const vv_mapped_method *method) {
  detail needed = NO_TYPES;
  for (uint32_t index = vv_mapping_overloads(mapping, holder, method->owner, method->name);
       index != VV_NONE; index = mapping->methods.items[index].next_overload) {
    const vv_mapped_method *other = &mapping->methods.items[index];
    if (other->is_synthetic && !method->is_synthetic) continue;
    vv_text own = vv_mapping_text(mapping, method->parameters);
    vv_text theirs = vv_mapping_text(mapping, other->parameters);
    // A bridge into which R8 has inlined its target stands for that.
    if (!other->has_code && detail_against(theirs, own) == NO_TYPES) continue;
    detail against = detail_against(own, theirs);
    needed = VV_MAX(needed, against);
  }
  return needed;
}

void vv_append_slice_method(vv_mapping *mapping, uint32_t method, vv_buffer *out) {
  const vv_mapped_method own = mapping->methods.items[method];
  detail needed = detail_in(mapping, own.holder, &own);
  // R8 may have moved it away from its overloads.
  uint32_t home = vv_map_get(&mapping->by_original, own.owner);
  if (home != VV_NONE && home != own.holder) {
    detail at_home = detail_in(mapping, home, &own);
    needed = VV_MAX(needed, at_home);
  }
  vv_buffer_append(out, vv_mapping_text(mapping, own.name));
  if (needed == NO_TYPES) return;
  vv_vec_push(out, '(');
  vv_append_types(out, vv_mapping_text(mapping, own.parameters), ",", needed == SIMPLE_TYPES);
  vv_vec_push(out, ')');
}
