#include "sql/suggestion.h"

#include <stdio.h>

enum { LONGEST_NAME = 128 };

// Insertions, deletions and changes of one letter, in any case.
static unsigned edit_distance(vv_text a, vv_text b) {
  unsigned row[LONGEST_NAME + 1];
  for (unsigned j = 0; j <= b.size; j++) row[j] = j;
  for (unsigned i = 1; i <= a.size; i++) {
    unsigned diagonal = row[0];
    row[0] = i;
    for (unsigned j = 1; j <= b.size; j++) {
      unsigned changed = diagonal + ((a.data[i - 1] | 0x20) != (b.data[j - 1] | 0x20));
      diagonal = row[j];
      row[j] = VV_MIN(changed, VV_MIN(row[j], row[j - 1]) + 1);
    }
  }
  return row[b.size];
}

vv_suggestion vv_suggestion_for(vv_text wanted) {
  return (vv_suggestion){.wanted = wanted, .distance = 2 + (unsigned)wanted.size / 5};
}

void vv_suggestion_offer(vv_suggestion *suggestion, vv_text name) {
  if (!name.size || name.size > LONGEST_NAME || suggestion->wanted.size > LONGEST_NAME) return;
  unsigned distance = edit_distance(suggestion->wanted, name);
  if (distance >= suggestion->distance) return;
  suggestion->distance = distance;
  snprintf(suggestion->hint, sizeof suggestion->hint, "did you mean %.*s?", VV_TEXT_ARGS(name));
}
