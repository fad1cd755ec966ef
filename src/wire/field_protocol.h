// A field request is one JSON object on a stream socket, which the sender then shuts for writing.
// The answer is a decision's name, a space, the reply's text and a newline.
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "vivace/field.h"

enum { VV_FIELD_MAX_REQUEST = 64 << 10, VV_FIELD_MAX_LABEL = 128, VV_FIELD_MAX_LOG_LINES = 32 };

// Sends a request as it is. `path` is NULL for the usual socket.
vv_field_reply vv_field_exchange(const char *path, vv_text request);

// $VIVACE_FIELD_SOCKET, or VV_FIELD_SOCKET.
const char *vv_field_usual_socket(void);

vv_field_reply vv_field_reply_of(vv_field_decision decision, const char *format, ...) VV_PRINTF(2);
