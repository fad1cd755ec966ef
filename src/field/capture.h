// A request that is being judged, and then waits for its package.
#pragma once

#include <sys/socket.h>

#include "field/preset.h"
#include "field/request.h"
#include "field/spool.h"

enum { VV_MAX_MERGED = 16 };

typedef struct {
  const vv_policy *policy;
  vv_request request;
  struct ucred peer;

  // Once it is allowed.
  const vv_caller_rule *caller;
  const vv_preset *preset;
  const vv_trigger_rule *trigger;
  const char *app_version;  // may be NULL
  int64_t from_ns, to_ns;   // the window that is wanted, in CLOCK_BOOTTIME

  // Once it is accepted.
  vv_device_state device;
  vv_id device_id;
  vv_draft draft;
  vv_request merged[VV_MAX_MERGED];
  size_t merged_count;
} vv_capture;

// Whether the policy lists the process for this preset, or with NULL for any.
const vv_caller_rule *vv_find_caller(const vv_policy *policy, const struct ucred *peer,
                                     const char *preset);

// Each returns VV_FIELD_ACCEPTED, or the refusal. The first checks the caller and the trigger; the
// second the device, the sampling and the quotas, which it charges before it answers.
vv_field_reply vv_capture_allow(vv_capture *capture, const vv_preset *preset);
vv_field_reply vv_capture_admit(vv_capture *capture, const vv_device *device);

// Accepts NULL.
void vv_capture_free(vv_capture *capture);
