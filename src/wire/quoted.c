#include "wire/quoted.h"

#include <stdio.h>

vv_quoted_text vv_quoted(vv_text name) {
  vv_quoted_text quoted = {""};
  size_t size = 0;
  for (size_t i = 0; i < name.size && size + sizeof "\\x00" <= sizeof quoted.text; i++) {
    uint8_t byte = (uint8_t)name.data[i];
    size +=
        (size_t)sprintf(quoted.text + size, byte < ' ' || byte == 0x7f ? "\\x%02x" : "%c", byte);
  }
  return quoted;
}
