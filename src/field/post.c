#include "field/post.h"

#include <curl/curl.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include "base/system.h"

enum {
  CONNECT_TIMEOUT_S = 30,
  STALL_TIMEOUT_S = 60,
  STALL_BYTES_PER_S = 64,
  MAX_ANSWER = 64 << 10
};

typedef struct {
  const vv_post *post;
  vv_response *response;
  size_t received;
  char date[64], retry_after[64];
  uint64_t ask_at;
  vv_error objection;
} exchange;

static void note_header(vv_text line, const char *name, char value[64]) {
  vv_text key = vv_text_split(&line, ':');
  if (!line.data || key.size != strlen(name) || strncasecmp(key.data, name, key.size) != 0) return;
  line = vv_text_trim(line);
  snprintf(value, 64, "%.*s", VV_TEXT_ARGS(line));
}

// An interim answer, such as 100 Continue, has headers of its own.
static size_t take_header(char *bytes, size_t one, size_t size, void *context) {
  exchange *self = context;
  if (vv_text_starts((vv_text){bytes, size}, "HTTP/")) *self->date = *self->retry_after = '\0';
  note_header((vv_text){bytes, size}, "Date", self->date);
  note_header((vv_text){bytes, size}, "Retry-After", self->retry_after);
  return one * size;
}

static size_t take_body(char *bytes, size_t one, size_t size, void *context) {
  exchange *self = context;
  size_t room = sizeof self->response->body - 1;
  if (self->received < room) {
    memcpy(self->response->body + self->received, bytes, VV_MIN(size, room - self->received));
  }
  self->received += size;
  return self->received > MAX_ANSWER ? 0 : one * size;
}

static int check_progress(void *context, curl_off_t to_receive, curl_off_t received,
                          curl_off_t to_send, curl_off_t sent) {
  (void)to_receive, (void)received;
  exchange *self = context;
  if (vv_awake_time() < self->ask_at || (sent && sent == to_send)) return 0;
  self->ask_at = vv_awake_time() + VV_NS_PER_SECOND;
  return !self->post->may_go_on(self->post->context, &self->objection);
}

// A date is measured from the server's own clock, since the device's may be wrong.
static int64_t seconds_to_wait(const exchange *self) {
  int64_t seconds = 0;
  if (vv_text_to_int(vv_text_of(self->retry_after), &seconds)) return VV_MAX(seconds, 0);
  time_t then = curl_getdate(self->retry_after, NULL), now = curl_getdate(self->date, NULL);
  if (now < 0) now = time(NULL);
  return then > now ? then - now : 0;
}

static struct curl_slist *add_header(struct curl_slist *headers, const char *start,
                                     const char *rest) {
  char line[2048];
  snprintf(line, sizeof line, "%s%s", start, rest);
  if (!(headers = curl_slist_append(headers, line))) vv_out_of_memory();
  return headers;
}

static bool is_usable_url(const char *url) {
  CURLU *parsed = curl_url();
  if (!parsed) vv_out_of_memory();
  bool is_usable = !curl_url_set(parsed, CURLUPART_URL, url, 0) && !strpbrk(url, "?#");
  curl_url_cleanup(parsed);
  return is_usable && vv_text_starts(vv_text_of(url), "https://");
}

bool vv_post_prepare(const vv_policy *policy, vv_error *error) {
  const vv_server_rule *server = &policy->server;
  if (curl_global_init(CURL_GLOBAL_DEFAULT)) return vv_fail(error, "libcurl cannot start");
  if (!is_usable_url(server->url)) {
    return vv_fail(error, "server.url must be https://HOST[:PORT][/PATH]");
  }
  if (!server->ca_file) return true;
  const vv_path authorities = vv_policy_path(policy, server->ca_file);
  return !access(authorities.text, R_OK) || vv_fail_on_path(authorities.text, error);
}

// libcurl verifies the certificate and the host's name. Where it lacks one of these options it
// would go on with its own defaults, but one without CAPATH has no folder of authorities to turn
// off.
static CURLcode require_tls(CURL *curl, const vv_policy *policy) {
  CURLcode result = curl_easy_setopt(curl, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
  if (result || !policy->server.ca_file) return result;
  curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
  return curl_easy_setopt(curl, CURLOPT_CAINFO,
                          vv_policy_path(policy, policy->server.ca_file).text);
}

// By default libcurl follows no redirect, and sends our headers to no proxy.
static void set_options(CURL *curl, exchange *self) {
  const vv_post *post = self->post;
  const vv_server_rule *server = &post->policy->server;
  char url[2048];
  int size = (int)strlen(server->url) - vv_text_ends(vv_text_of(server->url), "/");
  snprintf(url, sizeof url, "%.*s/v1/packages", size, server->url);
  curl_easy_setopt(curl, CURLOPT_URL, url);
  // A proxy's headers come outside TLS, so its Retry-After must not pass for the server's.
  curl_easy_setopt(curl, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "vivace/" VIVACE_VERSION);
  curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)post->body.size);
  curl_easy_setopt(curl, CURLOPT_POSTFIELDS, post->body.data);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_S);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)STALL_TIMEOUT_S);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, (long)STALL_BYTES_PER_S);
  curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, take_header);
  curl_easy_setopt(curl, CURLOPT_HEADERDATA, self);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_body);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, self);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, check_progress);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, self);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
}

bool vv_post_package(const vv_post *post, vv_response *response, vv_error *error) {
  *response = (vv_response){0};
  exchange self = {post, response, .ask_at = vv_awake_time() + VV_NS_PER_SECOND};
  char cause[CURL_ERROR_SIZE] = "";
  struct curl_slist *headers = add_header(NULL, "Content-Type: ", "application/vnd.vivace.package");
  headers = add_header(headers, "Authorization: Bearer ", post->token);
  headers = add_header(headers, "Idempotency-Key: ", post->package_id);
  CURL *curl = curl_easy_init();
  if (!curl) vv_out_of_memory();
  set_options(curl, &self);
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause);
  CURLcode result = require_tls(curl, post->policy) ?: curl_easy_perform(curl);
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response->status);
  curl_easy_cleanup(curl);
  curl_slist_free_all(headers);
  response->retry_after_s = seconds_to_wait(&self);
  // A server that refuses may hang up before it has read the body.
  if (result == CURLE_OK || response->status >= 400) return true;
  if (*self.objection.message) return vv_fail(error, "broken off: %s", self.objection.message);
  return vv_fail(error, "%s", *cause ? cause : curl_easy_strerror(result));
}
