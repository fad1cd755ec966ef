#include "sql/missing.h"

#include <stdio.h>
#include <strings.h>

// The names are parted by spaces, and a final star stands for any ending.
static const struct {
  const char *subject, *names;
} MISSING[] = {
#define MISSING(subject, names) {subject, names},
#include "sql/missing.def"
#undef MISSING
};

static bool fits(vv_text pattern, vv_text name) {
  bool is_prefix = vv_text_ends(pattern, "*");
  pattern.size -= is_prefix;
  return (is_prefix ? name.size >= pattern.size : name.size == pattern.size) &&
         !strncasecmp(name.data, pattern.data, pattern.size);
}

bool vv_explain_missing(vv_text name, vv_suggestion *suggestion) {
  for (size_t i = 0; i < VV_LENGTH(MISSING); i++) {
    for (vv_text rest = vv_text_of(MISSING[i].names); rest.size;) {
      if (!fits(vv_text_split(&rest, ' '), name)) continue;
      snprintf(suggestion->hint, sizeof suggestion->hint,
               "Perfetto has this, but Vivace leaves out %s; see docs/sql-tables.md",
               MISSING[i].subject);
      return true;
    }
  }
  return false;
}
