// Signed requests to an S3-compatible store.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef struct vv_s3_client vv_s3_client;

// The credentials and the region are those of the environment.
vv_s3_client *vv_s3_client_open(vv_error *error);
void vv_s3_client_close(vv_s3_client *client);

typedef struct {
  const char *method;
  // Not every libcurl puts it in canonical form to sign it, so its query must be sorted and
  // escaped.
  const char *url;
  vv_text body;
  long status;       // 0 if no whole answer came
  vv_buffer answer;  // the caller frees it
} vv_s3_call;

// Fails unless the answer is a success. Any thread may call.
bool vv_s3_perform(vv_s3_client *client, vv_s3_call *call, vv_error *error);

// The text of the next element of this name, or an absent one. It leaves `xml` after it.
vv_text vv_s3_element(vv_text *xml, const char *name);

// Such as NoSuchBucket, or empty.
vv_text vv_s3_error_code(const vv_s3_call *call);
