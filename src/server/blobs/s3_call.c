#include "server/blobs/s3_call.h"

#include <curl/curl.h>
#include <pthread.h>
#include <sodium.h>
#include <stdio.h>
#include <unistd.h>

#include "base/system.h"

enum { CONNECT_TIMEOUT_S = 5, STALL_TIMEOUT_S = 20, TOTAL_TIMEOUT_S = 120 };
// A device or a transaction waits meanwhile, so a call that has been slow gets no further try.
enum { TRIES = 4, FIRST_PAUSE_US = 100000, LAST_TRY_BY_S = 25 };
enum { MOST_IDLE_HANDLES = 32 };

struct vv_s3_client {
  const char *region, *access_key, *secret_key;
  const char *session_token;  // may be NULL
  // A handle keeps its connection open for the next call.
  pthread_mutex_t lock;
  CURL *idle[MOST_IDLE_HANDLES];
  size_t idle_count;
};

static CURL *take_handle(vv_s3_client *self) {
  pthread_mutex_lock(&self->lock);
  CURL *curl = self->idle_count ? self->idle[--self->idle_count] : curl_easy_init();
  pthread_mutex_unlock(&self->lock);
  if (!curl) vv_out_of_memory();
  return curl;
}

static void give_back_handle(vv_s3_client *self, CURL *curl) {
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
static struct curl_slist *headers_for(const vv_s3_client *self, vv_text body) {
  uint8_t hash[crypto_hash_sha256_BYTES];
  char hex[2 * sizeof hash + 1];
  crypto_hash_sha256(hash, (const uint8_t *)body.data, body.size);
  vv_buffer line = {0};
  vv_buffer_printf(&line, "x-amz-content-sha256: %s",
                   sodium_bin2hex(hex, sizeof hex, hash, sizeof hash));
  struct curl_slist *headers = curl_slist_append(NULL, vv_buffer_string(&line));
  headers = curl_slist_append(headers, "Content-Type: application/octet-stream");
  if (self->session_token) {
    line.count = 0;
    vv_buffer_printf(&line, "x-amz-security-token: %s", self->session_token);
    headers = curl_slist_append(headers, vv_buffer_string(&line));
  }
  vv_vec_free(&line);
  return headers;
}

static void set_options(const vv_s3_client *self, CURL *curl, vv_s3_call *call) {
  char provider[128];
  curl_easy_setopt(curl, CURLOPT_URL, call->url);
  snprintf(provider, sizeof provider, "aws:amz:%s:s3", self->region);
  curl_easy_setopt(curl, CURLOPT_AWS_SIGV4, provider);
  curl_easy_setopt(curl, CURLOPT_USERNAME, self->access_key);
  curl_easy_setopt(curl, CURLOPT_PASSWORD, self->secret_key);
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

static CURLcode try_once(vv_s3_client *self, vv_s3_call *call) {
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

vv_text vv_s3_element(vv_text *xml, const char *name) {
  char tag[64];
  snprintf(tag, sizeof tag, "<%s>", name);
  const char *start = xml->size ? vv_text_find(*xml, tag) : NULL;
  if (!start) return (vv_text){0};
  *xml = vv_text_between(start + strlen(tag), vv_text_end(*xml));
  return vv_text_split(xml, '<');
}

vv_text vv_s3_error_code(const vv_s3_call *call) {
  vv_text xml = vv_buffer_text(&call->answer);
  const vv_text code = vv_s3_element(&xml, "Code");
  return code.data ? code : vv_text_of("");
}

// S3 expects its clients to try again after these. SlowDown is a 503, and other stores say 429.
static bool is_passing_failure(const vv_s3_call *call) {
  if (!call->status || call->status == 429 || call->status >= 500) return true;
  return call->status >= 400 && (vv_text_is(vv_s3_error_code(call), "RequestTimeout") ||
                                 vv_text_is(vv_s3_error_code(call), "OperationAborted"));
}

// Every call is safe to repeat. The pauses are random, so that those who were slowed down together
// do not come back together.
bool vv_s3_perform(vv_s3_client *client, vv_s3_call *call, vv_error *error) {
  uint64_t last_try_by = vv_awake_time() + LAST_TRY_BY_S * VV_NS_PER_SECOND;
  CURLcode result = try_once(client, call);
  for (unsigned tries = 1; tries < TRIES && is_passing_failure(call); tries++) {
    if (vv_awake_time() > last_try_by) break;
    usleep(randombytes_uniform(FIRST_PAUSE_US << (tries - 1)));
    result = try_once(client, call);
  }
  if (result) {
    return vv_fail(error, "%s %s: %s", call->method, call->url, curl_easy_strerror(result));
  }
  if (call->status < 300) return true;
  const vv_text code = vv_s3_error_code(call);
  return vv_fail(error, "%s %s: HTTP %ld %.*s", call->method, call->url, call->status,
                 VV_TEXT_ARGS(code));
}

// An empty variable counts as unset, as scripts and containers leave them.
static const char *variable(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : NULL;
}

vv_s3_client *vv_s3_client_open(vv_error *error) {
  const vv_s3_client client = {
      variable("AWS_REGION") ?: variable("AWS_DEFAULT_REGION") ?: "us-east-1",
      variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY"),
      variable("AWS_SESSION_TOKEN"), .lock = PTHREAD_MUTEX_INITIALIZER};
  if (!client.access_key || !client.secret_key) {
    return vv_fail(error, "--s3 needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"), NULL;
  }
  if (curl_global_init(CURL_GLOBAL_DEFAULT)) return vv_fail(error, "libcurl cannot start"), NULL;
  return memcpy(vv_alloc(1, sizeof client), &client, sizeof client);
}

void vv_s3_client_close(vv_s3_client *client) {
  while (client->idle_count) curl_easy_cleanup(client->idle[--client->idle_count]);
  free(client);
  curl_global_cleanup();
}
