// A request's body, which is streamed to a file that has no name, so that a slow or large one takes
// no memory and not even a kill leaves it behind.
#pragma once

#include "base/error.h"
#include "base/text.h"

// All zeros is an empty body.
typedef struct {
  int fd;
  size_t size;
  void *mapping;
} vv_body;

bool vv_body_append(vv_body *body, const char *folder, vv_text bytes, vv_error *error);

// Valid until the body is freed.
bool vv_body_map(vv_body *body, vv_text *content, vv_error *error);
void vv_body_free(vv_body *body);

// On the folder's disk, or 0 if that is unknown.
int64_t vv_free_bytes(const char *folder);
