// Small files that users write: queries, configs, rules. It allocates with plain malloc, so the
// SDK can use it too.
#pragma once

#include "base/error.h"
#include "base/text.h"

// The whole file with a NUL after it, to be released with free(); or NULL with an error that names
// the path. A file over `limit` bytes is refused.
char *vv_file_read(const char *path, size_t limit, size_t *size, vv_error *error);

// Editors on Windows put a byte-order mark before UTF-8.
static inline vv_text vv_without_bom(vv_text text) {
  vv_text_consume(&text, "\xef\xbb\xbf");
  return text;
}

// Whether the text begins with UTF-16's byte-order mark, as a PowerShell redirection leaves it.
static inline bool vv_is_utf16(vv_text text) {
  return vv_text_starts(text, "\xff\xfe") || vv_text_starts(text, "\xfe\xff");
}
