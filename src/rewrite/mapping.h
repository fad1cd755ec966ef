// An R8 or ProGuard mapping. Opening one finds only its classes; the members of a class are parsed
// when they are first asked for, as a trace names few of them.
#pragma once

#include "base/buffer.h"
#include "base/keyset.h"
#include "import/source/source.h"
#include "model/string_pool.h"

typedef struct {
  vv_string original, obfuscated;
  vv_text members;      // its lines
  size_t line;          // of its heading
  vv_text source_file;  // absent if R8 did not note it; set with the members
  bool is_parsed;
} vv_mapped_class;

// A method of the source, as one class of the obfuscated program has it. Types are the original
// ones, in full, with commas between them.
typedef struct {
  vv_string owner, name, parameters, result;
  vv_text residual;  // its descriptor in the obfuscated program, if R8 changed that
  uint32_t holder;   // the class
  uint32_t next_alias, next_overload, first_range;
  bool is_synthetic;
  bool has_code;  // it is not only inlined into others
} vv_mapped_method;

// Lines of an obfuscated method, and where they came from: itself, or a method inlined into it.
typedef struct {
  int64_t first, last, original_first, original_last;
  uint32_t method, next;
} vv_mapped_range;

// Links between rows are indexes, and lists end in VV_NONE.
typedef struct {
  const char *path;
  vv_text text;
  vv_text file;        // mapped into memory, or absent
  vv_buffer unpacked;  // holds the text where the file does not
  vv_source *sources[2];
  int fd;

  vv_strings strings;
  VV_VEC(vv_mapped_class) classes;
  vv_map by_obfuscated, by_original, by_simple_name;

  VV_VEC(vv_mapped_method) methods;
  VV_VEC(vv_mapped_range) ranges;
  vv_keyset method_keys, overload_keys;
  VV_VEC(uint32_t) first_overloads;  // by overload key
  vv_map first_aliases;              // by class and obfuscated name
  vv_buffer scratch;

  bool has_failed;  // a member's line was bad; lookups then find what stood before it
  vv_error failure;
} vv_mapping;

// Start from all zeros, and free it whatever the outcome. Errors name the path.
bool vv_mapping_open(vv_mapping *mapping, const char *path, vv_error *error);
void vv_mapping_free(vv_mapping *mapping);

// These give a class's index, or VV_NONE.
uint32_t vv_mapping_find(const vv_mapping *mapping, vv_text obfuscated);
uint32_t vv_mapping_find_original(const vv_mapping *mapping, vv_text original);
// By an obfuscated name without its package, if only one class has that.
uint32_t vv_mapping_find_simple(vv_mapping *mapping, vv_text obfuscated);

// The first method of the class with this obfuscated name; follow `next_alias`. It and the next two
// may move `methods` and `ranges`.
uint32_t vv_mapping_aliases(vv_mapping *mapping, uint32_t holder, vv_text obfuscated);
// The first method that the class holds with this original owner and name; follow `next_overload`.
uint32_t vv_mapping_overloads(vv_mapping *mapping, uint32_t holder, vv_string owner,
                              vv_string name);
vv_text vv_mapping_source_file(vv_mapping *mapping, uint32_t holder);

// Splits "LEFT -> RIGHT", and trims both.
bool vv_mapping_split_line(vv_text line, vv_text *left, vv_text *right);
bool vv_mapping_bad_line(const vv_mapping *mapping, size_t number, vv_text line, vv_error *error);

VV_INLINE vv_text vv_mapping_text(const vv_mapping *mapping, vv_string string) {
  return vv_strings_text(&mapping->strings, string);
}

// What follows the last dot, or all of it.
static inline vv_text vv_last_part(vv_text name) {
  const char *dot = name.size ? memrchr(name.data, '.', name.size) : NULL;
  return dot ? vv_text_between(dot + 1, vv_text_end(name)) : name;
}

// What stands before the last dot; empty if there is none.
static inline vv_text vv_qualifier(vv_text name) {
  size_t size = name.size - vv_last_part(name).size;
  return (vv_text){name.data, size ? size - 1 : 0};
}
