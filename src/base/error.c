#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

bool vv_fail(vv_error *error, const char *format, ...) {
  vv_error formatted;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(formatted.message, sizeof formatted.message, format, arguments);
  va_end(arguments);
  *error = formatted;
  return false;
}
