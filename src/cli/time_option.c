#include "cli/time_option.h"

#include "base/duration.h"
#include "cli/cli.h"

bool vv_cli_parse_time(const char *option, const char *value, vv_trace_time *time) {
  vv_error error;
  bool is_number = vv_text_to_int(vv_text_of(value), &time->ns);
  time->is_absolute = is_number && time->ns;
  return is_number || vv_parse_duration(vv_text_of(value), &time->ns, &error) ||
         !vv_cli_fail("--%s: %s", option, error.message);
}
