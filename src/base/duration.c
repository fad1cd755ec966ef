#include "base/duration.h"

#include <stdio.h>
#include <strings.h>

static const struct {
  const char *name;
  int scale;
  int64_t factor;
} UNITS[] = {
    {"ns", 0, 1}, {"us", 3, 1},  {"\xc2\xb5s", 3, 1}, {"\xce\xbcs", 3, 1}, {"ms", 6, 1},
    {"s", 9, 1},  {"sec", 9, 1}, {"m", 9, 60},        {"min", 9, 60},      {"h", 9, 3600},
};

bool vv_parse_duration(vv_text text, int64_t *ns, vv_error *error) {
  text = vv_text_trim(text);
  vv_text number = {text.data, 0};
  while (number.size < text.size &&
         (vv_is_digit(text.data[number.size]) || text.data[number.size] == '.')) {
    number.size++;
  }
  vv_text unit = vv_text_trim(vv_text_skip(text, number.size));
  double value;
  if (!vv_text_to_real(number, &value)) {
    return vv_fail(error, "'%.*s' is not a duration such as 10ms", VV_TEXT_ARGS(text));
  }
  *ns = 0;
  if (!unit.size && value == 0) return true;
  for (size_t i = 0; i < VV_LENGTH(UNITS); i++) {
    if (unit.size != strlen(UNITS[i].name) ||
        strncasecmp(unit.data, UNITS[i].name, unit.size) != 0) {
      continue;
    }
    if (vv_text_to_scaled(number, UNITS[i].scale, ns) &&
        !__builtin_mul_overflow(*ns, UNITS[i].factor, ns)) {
      return true;
    }
    return vv_fail(error, "'%.*s' is too long a duration", VV_TEXT_ARGS(text));
  }
  return vv_fail(error, "'%.*s' needs one of the units ns, us, ms, s, m and h", VV_TEXT_ARGS(text));
}

vv_duration_text vv_format_duration(int64_t ns) {
  vv_duration_text out;
  double value = (double)ns, size = value < 0 ? -value : value;
  if (size < 1000) {
    snprintf(out.text, sizeof out.text, "%.0f ns", value);
  } else if (size < 999950) {
    snprintf(out.text, sizeof out.text, "%.1f us", value / 1e3);
  } else if (size < 9999950000) {
    snprintf(out.text, sizeof out.text, "%.1f ms", value / 1e6);
  } else {
    snprintf(out.text, sizeof out.text, "%.2f s", value / 1e9);
  }
  return out;
}
