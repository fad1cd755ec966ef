// Serves one file, once, to one web origin, on the loopback interface.
#pragma once

#include <limits.h>

#include "base/error.h"
#include "base/text.h"
#include "rpc/http.h"

typedef struct {
  const char *path;
  vv_text origin;  // such as https://ui.perfetto.dev
  uint16_t port;   // 0 for any that is free
  // The rest is filled in.
  char url[NAME_MAX + 64];  // cannot be guessed, and needs no escaping
  int file;
  uint64_t size;
  vv_http http;
  struct MHD_Daemon *server;
  unsigned transfers;  // in progress
  bool is_delivered;
} vv_handover;

// Call vv_handover_stop whether or not this succeeds.
bool vv_handover_start(vv_handover *self, vv_error *error);

// Returns false if no transfer has begun in time. 0 is no limit.
bool vv_handover_wait(vv_handover *self, int64_t timeout_ns);

void vv_handover_stop(vv_handover *self);
