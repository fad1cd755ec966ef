// Where sealed packages rest: a folder, or a bucket of an S3-compatible store. A blob has a name
// of hex digits. Any thread may call.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef struct vv_blobs vv_blobs;

struct vv_blobs {
  // Returns once the blob is durable. A reader gets the old content or the new, never a part.
  bool (*put)(vv_blobs *blobs, const char *name, vv_text content, vv_error *error);
  bool (*get)(vv_blobs *blobs, const char *name, vv_buffer *content, vv_error *error);
  // Succeeds too if there is no such blob.
  bool (*remove)(vv_blobs *blobs, const char *name, vv_error *error);
  void (*close)(vv_blobs *blobs);
};

vv_blobs *vv_blobs_open_folder(const char *path, vv_error *error);

typedef struct {
  const char *url;  // of the bucket, and of a prefix in it if wanted
  const char *region, *access_key, *secret_key;
  const char *session_token;  // may be NULL
} vv_s3_settings;

vv_blobs *vv_blobs_open_s3(const vv_s3_settings *settings, vv_error *error);
