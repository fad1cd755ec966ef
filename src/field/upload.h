// Sends the spool's packages to the server, as far as their policies allow.
#pragma once

#include "field/spool.h"

typedef enum {
  VV_UPLOAD_SENT,
  VV_UPLOAD_DEFERRED,  // by a policy, a quota or the back-off
  VV_UPLOAD_FAILED,    // it will be tried again
  VV_UPLOAD_DROPPED,   // the server will never take it, or it is damaged
} vv_upload_outcome;

typedef struct {
  const vv_policy *policy;
  vv_device device;
  bool ignores_backoff;  // our own, but never the server's Retry-After
  void (*report)(const vv_spooled *package, vv_upload_outcome outcome, const char *reason,
                 void *context);
  void *context;
} vv_uploader;

// Tidies the spool and goes through it once. `retry_in_ms` is what is left of the back-off. It
// fails if the policy's server is unusable, or another upload is under way.
bool vv_upload_pass(const vv_uploader *uploader, int64_t *retry_in_ms, vv_error *error);
