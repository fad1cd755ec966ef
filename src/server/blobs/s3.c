#include <ctype.h>
#include <stdio.h>

#include "server/blobs/blobs.h"
#include "server/blobs/s3_call.h"

enum { LONGEST_URL = 1024, LONGEST_NAME = 64 };

typedef struct {
  vv_blobs blobs;
  vv_s3_client *client;
  vv_text url;       // with no slash at its end
  const char *path;  // within `url`
} bucket;

static bool call_blob(vv_blobs *blobs, const char *name, vv_s3_call *call, vv_error *error) {
  const bucket *self = (bucket *)blobs;
  char url[LONGEST_URL + LONGEST_NAME];
  snprintf(url, sizeof url, "%.*s/%s", VV_TEXT_ARGS(self->url), name);
  call->url = url;
  bool is_done = vv_s3_perform(self->client, call, error);
  call->url = NULL;
  return is_done;
}

static bool put(vv_blobs *blobs, const char *name, vv_text content, vv_error *error) {
  vv_s3_call call = {"PUT", .body = content};
  bool is_put = call_blob(blobs, name, &call, error);
  vv_vec_free(&call.answer);
  return is_put;
}

static bool get(vv_blobs *blobs, const char *name, vv_buffer *content, vv_error *error) {
  vv_s3_call call = {"GET", .body = vv_text_of("")};
  bool is_read = call_blob(blobs, name, &call, error);
  if (is_read) vv_buffer_append(content, vv_buffer_text(&call.answer));
  vv_vec_free(&call.answer);
  return is_read;
}

// S3 deletes what is absent with success, but not every store does.
static bool remove_blob(vv_blobs *blobs, const char *name, vv_error *error) {
  vv_s3_call call = {"DELETE", .body = vv_text_of("")};
  bool is_gone =
      call_blob(blobs, name, &call, error) || vv_text_is(vv_s3_error_code(&call), "NoSuchKey");
  vv_vec_free(&call.answer);
  return is_gone;
}

static bool is_unreserved(char c) { return isalnum((uint8_t)c) || (c && strchr("-._~", c)); }

static void append_escaped(vv_buffer *out, vv_text text) {
  for (const char *c = text.data; c < vv_text_end(text); c++) {
    vv_buffer_printf(out, is_unreserved(*c) ? "%c" : "%%%02X", (uint8_t)*c);
  }
}

typedef struct {
  vv_s3_client *client;
  vv_text bucket_url, folder;  // the folder is empty or starts with a slash
  uint8_t shelf;
  vv_buffer url;
  vv_s3_call call;
} listing;

// `token` is absent for the first page.
static bool fetch_page(listing *self, vv_text token, vv_error *error) {
  vv_buffer *url = &self->url;
  url->count = 0;
  vv_buffer_printf(url, "%.*s/?", VV_TEXT_ARGS(self->bucket_url));
  if (token.size) {
    vv_buffer_printf(url, "continuation-token=");
    append_escaped(url, token);
    vv_buffer_printf(url, "&");
  }
  vv_buffer_printf(url, "delimiter=%%2F&list-type=2&prefix=");
  if (self->folder.size) {
    append_escaped(url, vv_text_skip(self->folder, 1));
    append_escaped(url, vv_text_of("/"));
  }
  vv_buffer_printf(url, "%02x", self->shelf);
  self->call.url = vv_buffer_string(url);
  return vv_s3_perform(self->client, &self->call, error) &&
         (vv_text_find(vv_buffer_text(&self->call.answer), "</ListBucketResult>") ||
          vv_fail(error, "GET %s: the answer is no listing of a bucket", self->call.url));
}

static bool fetch_first_page(listing *self, vv_text url, const char *bucket_end, vv_error *error) {
  self->bucket_url = vv_text_between(url.data, bucket_end);
  self->folder = vv_text_between(bucket_end, vv_text_end(url));
  return fetch_page(self, (vv_text){0}, error);
}

// A URL does not show whether its host or the start of its path names the bucket, so it tries both.
static bool begin_listing(const bucket *store, listing *self, vv_error *error) {
  vv_error by_host;
  if (fetch_first_page(self, store->url, store->path, &by_host)) return true;
  if (store->path == vv_text_end(store->url)) return vv_fail(error, "%s", by_host.message);
  return fetch_first_page(self, store->url, strchrnul(store->path + 1, '/'), error) ||
         vv_fail(error, "%s; %s", by_host.message, error->message);
}

static bool read_pages(listing *self, vv_buffer *names, vv_error *error) {
  for (;;) {
    vv_text keys = vv_buffer_text(&self->call.answer), page = keys;
    for (vv_text key; (key = vv_s3_element(&keys, "Key")).size > self->folder.size;) {
      vv_buffer_append(names, vv_text_skip(key, self->folder.size));
      vv_vec_push(names, '\0');
    }
    const vv_text token = vv_s3_element(&page, "NextContinuationToken");
    if (!token.size) return true;
    if (!fetch_page(self, token, error)) return false;
  }
}

static bool list(vv_blobs *blobs, uint8_t shelf, vv_buffer *names, vv_error *error) {
  const bucket *store = (bucket *)blobs;
  listing self = {store->client, .shelf = shelf, .call = {"GET", .body = vv_text_of("")}};
  bool is_listed = begin_listing(store, &self, error) && read_pages(&self, names, error);
  vv_vec_free(&self.url);
  vv_vec_free(&self.call.answer);
  return is_listed || vv_fail(error, "cannot list the bucket: %s", error->message);
}

static void close_bucket(vv_blobs *blobs) {
  vv_s3_client_close(((bucket *)blobs)->client);
  free(blobs);
}

// A signature has any other character escaped, and not every libcurl does that.
static bool is_plain_path(const char *path) {
  while (*path == '/' || is_unreserved(*path)) path++;
  return !*path;
}

vv_blobs *vv_blobs_open_s3(const char *url, vv_error *error) {
  bucket self = {{put, get, remove_blob, list, close_bucket},
                 .url = vv_text_of(url),
                 .path = strchrnul(strstr(url, "://") + strlen("://"), '/')};
  if (self.url.size >= LONGEST_URL || !is_plain_path(self.path) || strstr(self.path, "//")) {
    return vv_fail(error, "--s3 must be short, and its folders of letters, digits and -._~"), NULL;
  }
  self.url.size -= vv_text_ends(self.url, "/");
  if (!(self.client = vv_s3_client_open(error))) return NULL;
  return memcpy(vv_alloc(1, sizeof self), &self, sizeof self);
}
