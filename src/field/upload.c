#include "field/upload.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "base/system.h"
#include "base/unicode.h"
#include "field/device.h"
#include "field/post.h"
#include "field/seal.h"

enum { FIRST_BACKOFF_MS = 30000, LAST_BACKOFF_MS = 6 * 3600 * 1000, MAX_TOKEN = 1024 };
enum { MAX_RETRY_AFTER_S = 7 * 24 * 3600 };

typedef struct {
  const vv_uploader *uploader;
  const vv_policy *policy;
  vv_public_key key;
  char *token;
  int lock;
  vv_ledger ledger;  // open only for moments, since the broker needs it too
  vv_spool spool;
  int64_t retry_in_ms;
  bool has_failed;

  // Of the package at hand.
  const vv_spooled *package;
  json_t *own_json;
  vv_upload_policy own;
  vv_buffer sealed, refusal;
} upload_pass;

static bool read_token(upload_pass *self, vv_error *error) {
  const vv_path path = vv_policy_path(self->policy, self->policy->server.token_file);
  size_t size;
  char *bytes = vv_file_read(path.text, MAX_TOKEN, &size, error);
  if (!(self->token = bytes)) return false;
  vv_text token = vv_text_trim(vv_without_bom((vv_text){bytes, size}));
  bool is_one_word = token.size;
  for (size_t i = 0; i < token.size; i++)
    is_one_word &= token.data[i] > ' ' && token.data[i] <= '~';
  ((char *)memmove(bytes, token.data, token.size))[token.size] = '\0';
  return is_one_word || vv_fail(error, "%s must hold the token alone, in ASCII", path.text);
}

static bool check_server(upload_pass *self, vv_error *error) {
  const vv_server_rule *server = &self->policy->server;
  if (!server->url) return vv_fail(error, "the policy names no server");
  return vv_post_prepare(self->policy, error) &&
         vv_public_key_parse(&self->key, server->public_key, error) && read_token(self, error);
}

// A package needs the consent of the policy that it was made under, and of today's.
static bool may_go_on(void *context, vv_error *why_not) {
  const upload_pass *self = context;
  const vv_device_state device = vv_device_read(&self->uploader->device);
  return vv_upload_policy_allows(&self->own, &device, why_not) &&
         vv_upload_policy_allows(&self->policy->upload, &device, why_not);
}

static bool reopen_ledger(upload_pass *self, vv_error *error) {
  vv_ledger_close(&self->ledger);
  return vv_ledger_open(&self->ledger, self->policy, error);
}

static json_t *entry_of_package(const upload_pass *self) {
  return vv_ledger_find(self->ledger.uploads, json_pack("{ss}", "id", self->package->id.text),
                        NULL);
}

static bool is_within_quota(const upload_pass *self, vv_error *why_not) {
  const vv_ledger *ledger = &self->ledger;
  if (!vv_ledger_grants_quota(ledger, why_not)) return false;
  int64_t quota = VV_MIN(self->own.daily_device_quota, self->policy->upload.daily_device_quota);
  int64_t others = (int64_t)json_array_size(ledger->uploads) - (entry_of_package(self) != NULL);
  return others < quota || vv_fail(why_not, "daily_device_quota of %" PRId64 " is used up", quota);
}

static bool has_waited(upload_pass *self, vv_error *why_not) {
  if (self->uploader->ignores_backoff && !self->has_failed) self->ledger.backoff_until_ms = 0;
  self->retry_in_ms = vv_ledger_retry_in_ms(&self->ledger);
  return !self->retry_in_ms ||
         vv_fail(why_not, "the next try is in %" PRId64 " s", (self->retry_in_ms + 999) / 1000);
}

// A package holds a place in the quota from before each try until a day after it, since it may
// have arrived though no answer did.
static bool hold_place(upload_pass *self, vv_error *error) {
  json_t *entry = entry_of_package(self);
  if (!entry) {
    entry = json_pack("{ss}", "id", self->package->id.text);
    if (json_array_append_new(self->ledger.uploads, entry)) vv_out_of_memory();
  }
  if (json_object_set_new(entry, "at_ms", json_integer(self->ledger.now_ms))) vv_out_of_memory();
  return vv_ledger_save(&self->ledger, error);
}

// The jitter keeps a fleet from coming back all at once.
static void back_off(upload_pass *self, int64_t retry_after_s) {
  vv_ledger *ledger = &self->ledger;
  int64_t ms = VV_MIN((int64_t)FIRST_BACKOFF_MS << VV_MIN(ledger->failures, 20), LAST_BACKOFF_MS);
  ledger->failures++;
  ledger->backoff_until_ms = ledger->now_ms + ms / 2 + (int64_t)(vv_random() % (uint64_t)(ms / 2));
  ledger->retry_after_ms = ledger->now_ms + VV_MIN(retry_after_s, MAX_RETRY_AFTER_S) * 1000;
  self->retry_in_ms = vv_ledger_retry_in_ms(ledger);
}

// Only an answer that names the package counts, so a wrong URL cannot empty the spool.
static vv_upload_outcome judge(upload_pass *self, const vv_response *response, vv_error *reason) {
  json_t *answer = vv_json_parse(vv_text_of(response->body), reason);
  const char *id = json_string_value(json_object_get(answer, "package_id"));
  const char *cause = json_string_value(json_object_get(answer, "error"));
  bool is_named = id && !strcmp(id, self->package->id.text);
  long status = response->status;
  vv_buffer *text = &self->refusal;
  text->count = 0;
  vv_append_printable(text, vv_text_of(cause ?: is_named ? "" : "it does not name the package"));
  vv_fail(reason, "HTTP %ld%s%s", status, text->count ? ": " : "", vv_buffer_string(text));
  json_decref(answer);
  if (is_named && (status == 200 || status == 201)) return VV_UPLOAD_SENT;
  return is_named && (status == 400 || status == 413 || status == 422) ? VV_UPLOAD_DROPPED
                                                                       : VV_UPLOAD_FAILED;
}

static vv_upload_outcome send_sealed(upload_pass *self, vv_error *reason) {
  vv_response response;
  const vv_post post = {
      self->policy, self->token, self->package->id.text, vv_buffer_text(&self->sealed),
      may_go_on,    self};
  vv_ledger_close(&self->ledger);
  vv_upload_outcome outcome =
      vv_post_package(&post, &response, reason) ? judge(self, &response, reason) : VV_UPLOAD_FAILED;
  vv_error unread;
  if (!reopen_ledger(self, &unread)) return outcome;
  if (outcome == VV_UPLOAD_FAILED) {
    back_off(self, response.retry_after_s);
  } else {
    vv_spool_remove(&self->ledger, self->package);
    self->ledger.failures = self->ledger.backoff_until_ms = 0;
  }
  hold_place(self, &unread);
  return outcome;
}

static bool is_whole(const char *folder, vv_error *why_not) {
  for (const char *const *name = vv_package_files; *name; name++) {
    if (access(vv_path_in(folder, *name).text, F_OK) && errno == ENOENT) {
      return vv_fail(why_not, "it has lost its %s", *name);
    }
  }
  return true;
}

static vv_upload_outcome upload_package(upload_pass *self, vv_error *reason) {
  const vv_path folder = vv_spool_path(self->policy, self->package);
  if (!reopen_ledger(self, reason)) return VV_UPLOAD_FAILED;
  if (!is_whole(folder.text, reason)) {
    vv_spool_remove(&self->ledger, self->package);
    return VV_UPLOAD_DROPPED;
  }
  json_decref(self->own_json);
  self->own_json = vv_json_load(vv_path_in(folder.text, VV_UPLOAD_POLICY_FILE).text, reason);
  if (!self->own_json || !vv_upload_policy_read(&self->own, self->own_json, reason) ||
      !may_go_on(self, reason) || !has_waited(self, reason) || !is_within_quota(self, reason)) {
    return VV_UPLOAD_DEFERRED;
  }
  if (!hold_place(self, reason)) return VV_UPLOAD_FAILED;
  vv_ledger_close(&self->ledger);
  self->sealed.count = 0;
  return vv_seal_package(folder.text, &self->key, &self->sealed, reason) ? send_sealed(self, reason)
                                                                         : VV_UPLOAD_FAILED;
}

static bool lock_out_other_uploads(upload_pass *self, vv_error *error) {
  const vv_path spool = vv_spool_folder(self->policy);
  if (!vv_make_folders(spool.text, error)) return false;
  self->lock = vv_lock_path(spool.text, false, error);
  return self->lock >= 0 || (errno == EWOULDBLOCK && vv_fail(error, "another upload is under way"));
}

// After a failure the next package goes first, so that one which the server cannot take does not
// hold up the others.
static bool run_pass(void *context, vv_error *error) {
  upload_pass *self = context;
  if (!check_server(self, error) || !lock_out_other_uploads(self, error) ||
      !reopen_ledger(self, error)) {
    return false;
  }
  vv_spool_tidy(&self->ledger, 0);
  vv_ledger_keep_time(&self->ledger);
  vv_spool_list(&self->ledger, &self->spool);
  size_t first = (size_t)self->ledger.failures;
  for (size_t i = 0; i < self->spool.count; i++) {
    vv_error reason;
    self->package = &self->spool.items[(first + i) % self->spool.count];
    vv_upload_outcome outcome = upload_package(self, &reason);
    vv_ledger_close(&self->ledger);
    self->has_failed |= outcome == VV_UPLOAD_FAILED;
    self->uploader->report(self->package, outcome, reason.message, self->uploader->context);
  }
  return true;
}

bool vv_upload_pass(const vv_uploader *uploader, int64_t *retry_in_ms, vv_error *error) {
  upload_pass self = {uploader, uploader->policy, .lock = -1, .ledger.lock = -1};
  bool has_run = vv_guard(run_pass, &self, error);
  *retry_in_ms = self.retry_in_ms;
  vv_ledger_close(&self.ledger);
  vv_unlock_path(self.lock);
  vv_vec_free(&self.spool);
  vv_vec_free(&self.sealed);
  vv_vec_free(&self.refusal);
  json_decref(self.own_json);
  free(self.token);
  return has_run;
}
