// The rules file of docs/rules.md, as it applies to native functions.
#pragma once

#include "base/error.h"
#include "base/text.h"

typedef struct {
  vv_text *items;
  size_t count;
} vv_patterns;

// All zeros selects everything. The memory is never released.
typedef struct {
  char *text;
  vv_patterns included, excluded, exact;  // sorted; the first two by what precedes a wildcard
} vv_rules;

bool vv_rules_read(vv_rules *rules, const char *path, vv_error *error);

// Allocates nothing.
bool vv_rules_select(const vv_rules *rules, vv_text name);

// Removes the space after each comma, in place, as both names and patterns are spelled without it.
size_t vv_close_up_commas(char *text, size_t size);
