#pragma once

#include "base/buffer.h"

// Appends a log message with only its plain words and its measurements, such as "12 ms". Each run
// of anything else, and whatever is quoted or follows a word like "user", becomes "<redacted>".
void vv_redact_log_message(vv_buffer *out, vv_text message);
