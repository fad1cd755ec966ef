// One POST of a sealed package, over verified TLS.
#pragma once

#include "field/policy.h"

typedef struct {
  const vv_policy *policy;
  const char *token, *package_id;
  vv_text body;
  // Asked about once a second; false breaks the upload off.
  bool (*may_go_on)(void *context, vv_error *why_not);
  void *context;
} vv_post;

typedef struct {
  long status;
  int64_t retry_after_s;  // 0 if the server gave none
  char body[1024];        // its start
} vv_response;

// Comes before any post. It fails on settings with which none could succeed, as libcurl would find
// those only in a transfer, which costs quota and is tried again for ever.
bool vv_post_prepare(const vv_policy *policy, vv_error *error);

// False if no answer came.
bool vv_post_package(const vv_post *post, vv_response *response, vv_error *error);
