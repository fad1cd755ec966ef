// Where sealed packages rest: a folder, or a bucket of an S3-compatible store. A blob's name starts
// with two hex digits, which are its shelf. Any thread may call.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

enum { VV_SHELF_COUNT = 256 };

typedef struct vv_blobs vv_blobs;

struct vv_blobs {
  // Returns once the blob is durable. A reader gets the old content or the new, never a part.
  bool (*put)(vv_blobs *blobs, const char *name, vv_text content, vv_error *error);
  bool (*get)(vv_blobs *blobs, const char *name, vv_buffer *content, vv_error *error);
  // Succeeds too if there is no such blob.
  bool (*remove)(vv_blobs *blobs, const char *name, vv_error *error);
  // Appends the names on a shelf, each with a NUL after it. They need not all be the server's.
  bool (*list)(vv_blobs *blobs, uint8_t shelf, vv_buffer *names, vv_error *error);
  void (*close)(vv_blobs *blobs);
};

#define VV_EACH_NAME(name, names)                                                               \
  for (const char *(name) = (names)->items; (name) && (name) < (names)->items + (names)->count; \
       (name) += strlen(name) + 1)

vv_blobs *vv_blobs_open_folder(const char *path, vv_error *error);

// Takes the URL of a bucket, with a prefix in it if wanted. The rest comes from AWS's variables.
vv_blobs *vv_blobs_open_s3(const char *url, vv_error *error);
