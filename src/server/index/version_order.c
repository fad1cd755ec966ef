#include "server/index/version_order.h"

#include <ctype.h>

// A version is no stray if it has this many strong incidents, or one for so many of the
// commonest's.
enum { ENOUGH_INCIDENTS = 5, COMMONEST_PER_STRAY = 5 };

typedef enum { ABSENT, NAMED, NUMBERED } version_form;

// A word, or a number without its leading zeros. Past a version's end, all parts are the number 0.
typedef struct {
  bool is_number;
  const char *start;
  size_t size;
} part;

static const char *without_prefix(const char *version) {
  return version + (tolower((uint8_t)*version) == 'v' && vv_is_digit(version[1]));
}

static version_form form_of(const char *version) {
  return !*version ? ABSENT : vv_is_digit(*without_prefix(version)) ? NUMBERED : NAMED;
}

// What follows names a build, as in 2.0+7 or "2.0 (7)".
static bool is_end(char next) { return !next || next == '+' || next == '('; }

static part take_part(const char **rest) {
  const char *at = *rest;
  while (!is_end(*at) && !isalnum((uint8_t)*at)) at++;
  bool is_number = !isalpha((uint8_t)*at);
  while (*at == '0') at++;
  const char *start = at;
  while (is_number ? vv_is_digit(*at) : isalpha((uint8_t)*at)) at++;
  *rest = at;
  return (part){is_number, start, (size_t)(at - start)};
}

static int compare_parts(part a, part b) {
  if (a.is_number != b.is_number) return VV_COMPARE(a.is_number, b.is_number);
  if (a.is_number && a.size != b.size) return VV_COMPARE(a.size, b.size);
  return strncasecmp(a.start, b.start, VV_MIN(a.size, b.size)) ?: VV_COMPARE(a.size, b.size);
}

int vv_compare_versions(const char *a, const char *b) {
  int order = VV_COMPARE(form_of(a), form_of(b));
  const char *rest_of_a = without_prefix(a), *rest_of_b = without_prefix(b);
  while (!order && !(is_end(*rest_of_a) && is_end(*rest_of_b))) {
    order = compare_parts(take_part(&rest_of_a), take_part(&rest_of_b));
  }
  return order ?: strverscmp(a, b);
}

static int lowest_first(const void *left, const void *right, void *values) {
  return vv_compare_versions(vv_strings_text(values, *(const vv_string *)left).data,
                             vv_strings_text(values, *(const vv_string *)right).data);
}

static const uint32_t *count_strong(vv_question *question, size_t version_count) {
  uint32_t *counts = VV_SCRATCH(question, uint32_t, version_count);
  VV_EACH (incident, &question->fleet->incidents) {
    counts[incident->labels[VV_LABEL_VERSION]] += incident->standing == VV_STRONG;
  }
  return counts;
}

// Beside numbered versions, a named one is a build of no known age.
static version_form form_to_rank(const vv_strings *values, const uint32_t *counts) {
  for (vv_string version = 1; version < values->count; version++) {
    if (counts[version] && form_of(vv_strings_text(values, version).data) == NUMBERED) {
      return NUMBERED;
    }
  }
  return NAMED;
}

static void find_landmarks(vv_version_order *order, uint32_t last, const uint32_t *counts) {
  uint32_t most = 0;
  for (uint32_t place = 1; place <= last; place++) {
    most = VV_MAX(most, counts[order->versions[place]]);
  }
  for (uint32_t place = 1; most && place <= last; place++) {
    uint32_t count = counts[order->versions[place]];
    if (count < ENOUGH_INCIDENTS && count * COMMONEST_PER_STRAY < most) continue;
    order->earliest = order->earliest ?: place;
    order->previous = order->latest;
    order->latest = place;
  }
}

vv_version_order vv_order_versions(vv_question *question) {
  const vv_strings *values = &question->fleet->values[VV_LABEL_VERSION];
  size_t count = vv_fleet_value_count(question->fleet, VV_LABEL_VERSION);
  const uint32_t *counts = count_strong(question, count);
  version_form ranked = form_to_rank(values, counts);
  vv_version_order order = {.versions = VV_SCRATCH(question, vv_string, count),
                            .places = VV_SCRATCH(question, uint32_t, count)};
  uint32_t last = 0;
  for (vv_string version = 1; version < count; version++) {
    vv_text name = vv_strings_text(values, version);
    if (form_of(name.data) != ranked || vv_text_is(name, VV_OTHER_VALUE)) continue;
    order.versions[++last] = version;
  }
  qsort_r(order.versions + 1, last, sizeof *order.versions, lowest_first, (void *)values);
  for (uint32_t place = 1; place <= last; place++) order.places[order.versions[place]] = place;
  find_landmarks(&order, last, counts);
  return order;
}
