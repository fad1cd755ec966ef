#include <curl/curl.h>
#include <pthread.h>
#include <sodium.h>
#include <stdio.h>
#include <unistd.h>

#include "server/blobs/blobs.h"

enum { CONNECT_TIMEOUT_S = 5, STALL_TIMEOUT_S = 20, TOTAL_TIMEOUT_S = 120 };
enum { TRIES = 3, PAUSE_US = 100000, MOST_IDLE_HANDLES = 32 };

typedef struct {
  vv_blobs blobs;
  vv_s3_settings settings;
  // A handle keeps its connection open for the next call.
  pthread_mutex_t lock;
  CURL *idle[MOST_IDLE_HANDLES];
  size_t idle_count;
} bucket;

typedef struct {
  const char *method, *name;
  vv_text body;
  long status;
  vv_buffer answer;
} exchange;

static CURL *take_handle(bucket *self) {
  pthread_mutex_lock(&self->lock);
  CURL *curl = self->idle_count ? self->idle[--self->idle_count] : curl_easy_init();
  pthread_mutex_unlock(&self->lock);
  if (!curl) vv_out_of_memory();
  return curl;
}

static void give_back_handle(bucket *self, CURL *curl) {
  curl_easy_reset(curl);
  pthread_mutex_lock(&self->lock);
  if (self->idle_count < MOST_IDLE_HANDLES) {
    self->idle[self->idle_count++] = curl;
  } else {
    curl_easy_cleanup(curl);
  }
  pthread_mutex_unlock(&self->lock);
}

static size_t take_answer(char *bytes, size_t one, size_t size, void *answer) {
  vv_buffer_append(answer, (vv_text){bytes, size});
  return one * size;
}

// S3 wants the body's hash in a header too, which not every libcurl adds. The store checks it.
static struct curl_slist *headers_for(const bucket *self, vv_text body) {
  uint8_t hash[crypto_hash_sha256_BYTES];
  char hex[2 * sizeof hash + 1];
  crypto_hash_sha256(hash, (const uint8_t *)body.data, body.size);
  vv_buffer line = {0};
  vv_buffer_printf(&line, "x-amz-content-sha256: %s",
                   sodium_bin2hex(hex, sizeof hex, hash, sizeof hash));
  struct curl_slist *headers = curl_slist_append(NULL, vv_buffer_string(&line));
  headers = curl_slist_append(headers, "Content-Type: application/octet-stream");
  if (self->settings.session_token) {
    line.count = 0;
    vv_buffer_printf(&line, "x-amz-security-token: %s", self->settings.session_token);
    headers = curl_slist_append(headers, vv_buffer_string(&line));
  }
  vv_vec_free(&line);
  return headers;
}

static void set_options(const bucket *self, CURL *curl, exchange *call) {
  const vv_s3_settings *settings = &self->settings;
  char text[2048];
  int size = (int)strlen(settings->url) - vv_text_ends(vv_text_of(settings->url), "/");
  snprintf(text, sizeof text, "%.*s/%s", size, settings->url, call->name);
  curl_easy_setopt(curl, CURLOPT_URL, text);
  snprintf(text, sizeof text, "aws:amz:%s:s3", settings->region);
  curl_easy_setopt(curl, CURLOPT_AWS_SIGV4, text);
  curl_easy_setopt(curl, CURLOPT_USERNAME, settings->access_key);
  curl_easy_setopt(curl, CURLOPT_PASSWORD, settings->secret_key);
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, call->method);
  if (call->body.size) {
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)call->body.size);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, call->body.data);
  }
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_answer);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &call->answer);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_S);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)STALL_TIMEOUT_S);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)TOTAL_TIMEOUT_S);
}

// Leaves the status 0 if no whole answer came.
static CURLcode perform(bucket *self, exchange *call) {
  CURL *curl = take_handle(self);
  struct curl_slist *headers = headers_for(self, call->body);
  set_options(self, curl, call);
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
  call->status = 0;
  call->answer.count = 0;
  CURLcode result = curl_easy_perform(curl);
  if (!result) curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &call->status);
  give_back_handle(self, curl);
  curl_slist_free_all(headers);
  return result;
}

// Such as NoSuchBucket.
static vv_text error_code(const exchange *call) {
  vv_text answer = vv_buffer_text(&call->answer);
  const char *start = vv_text_find(answer, "<Code>");
  if (!start) return vv_text_of("");
  answer = vv_text_between(start + strlen("<Code>"), vv_text_end(answer));
  return vv_text_split(&answer, '<');
}

// Every call is safe to repeat, and S3 expects that of its clients after a 5xx.
static bool call_store(bucket *self, exchange *call, vv_error *error) {
  CURLcode result = perform(self, call);
  for (unsigned tries = 1; tries < TRIES && (result || call->status >= 500); tries++) {
    usleep(tries * PAUSE_US);
    result = perform(self, call);
  }
  if (result) return vv_fail(error, "%s: %s", self->settings.url, curl_easy_strerror(result));
  const vv_text code = call->status < 300 ? vv_text_of("") : error_code(call);
  return call->status < 300 || vv_fail(error, "%s: %s %s: HTTP %ld %.*s", self->settings.url,
                                       call->method, call->name, call->status, VV_TEXT_ARGS(code));
}

static bool put(vv_blobs *blobs, const char *name, vv_text content, vv_error *error) {
  exchange call = {"PUT", name, .body = content};
  bool is_put = call_store((bucket *)blobs, &call, error);
  vv_vec_free(&call.answer);
  return is_put;
}

static bool get(vv_blobs *blobs, const char *name, vv_buffer *content, vv_error *error) {
  exchange call = {"GET", name, .body = vv_text_of("")};
  bool is_read = call_store((bucket *)blobs, &call, error);
  if (is_read) vv_buffer_append(content, vv_buffer_text(&call.answer));
  vv_vec_free(&call.answer);
  return is_read;
}

static bool remove_blob(vv_blobs *blobs, const char *name, vv_error *error) {
  exchange call = {"DELETE", name, .body = vv_text_of("")};
  bool is_gone =
      call_store((bucket *)blobs, &call, error) || vv_text_is(error_code(&call), "NoSuchKey");
  vv_vec_free(&call.answer);
  return is_gone;
}

static void close_bucket(vv_blobs *blobs) {
  bucket *self = (bucket *)blobs;
  while (self->idle_count) curl_easy_cleanup(self->idle[--self->idle_count]);
  free(self);
  curl_global_cleanup();
}

vv_blobs *vv_blobs_open_s3(const vv_s3_settings *settings, vv_error *error) {
  if (curl_global_init(CURL_GLOBAL_DEFAULT)) return vv_fail(error, "libcurl cannot start"), NULL;
  bucket *self = vv_alloc(1, sizeof *self);
  *self =
      (bucket){{put, get, remove_blob, close_bucket}, *settings, .lock = PTHREAD_MUTEX_INITIALIZER};
  return &self->blobs;
}
