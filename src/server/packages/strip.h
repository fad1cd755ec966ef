// Takes an expired file's content out of a package.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

// Appends a copy of an archive that has been screened, with the file of that name left empty.
bool vv_strip_archive(vv_text archive, const char *name, vv_buffer *out, vv_error *error);
