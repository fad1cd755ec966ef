#include "field/ledger.h"

#include <errno.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/file.h"
#include "base/system.h"

#define LEDGER_FILE "ledger.json"

enum { LEDGER_VERSION = 1, MAX_LEDGER_SIZE = 16 << 20, SAVE_PERIOD_MS = 10 * 60 * 1000 };

// So that no sum of them overflows.
#define MAX_MS (INT64_MAX / 8)

typedef struct {
  int64_t schema_version, boot_ms, wall_ms, now_ms, age_clock_ms;
  int64_t closed_until_ms, backoff_until_ms, retry_after_ms, failures;
  const char *device_id, *boot_id;
  json_t *captures, *uploads;
} ledger_file;

static const vv_member MEMBERS[] = {
    VV_REQUIRED(ledger_file, schema_version, INT, LEDGER_VERSION),
    VV_REQUIRED(ledger_file, device_id, TEXT, sizeof(vv_id) - 1),
    VV_REQUIRED(ledger_file, boot_id, TEXT, 64),
    VV_REQUIRED(ledger_file, boot_ms, INT, MAX_MS),
    VV_REQUIRED(ledger_file, wall_ms, INT, MAX_MS),
    VV_REQUIRED(ledger_file, now_ms, INT, MAX_MS),
    VV_REQUIRED(ledger_file, age_clock_ms, INT, MAX_MS),
    VV_REQUIRED(ledger_file, closed_until_ms, INT, MAX_MS),
    VV_REQUIRED(ledger_file, backoff_until_ms, INT, MAX_MS),
    VV_REQUIRED(ledger_file, retry_after_ms, INT, MAX_MS),
    VV_REQUIRED(ledger_file, failures, INT, MAX_MS),
    VV_REQUIRED(ledger_file, captures, ARRAY, INT32_MAX),
    VV_REQUIRED(ledger_file, uploads, ARRAY, INT32_MAX),
    {0},
};

bool vv_id_create(vv_id *id, vv_error *error) {
  uint8_t bits[sizeof id->text / 2];
  if (TEMP_FAILURE_RETRY(getrandom(bits, sizeof bits, 0)) != sizeof bits) {
    return vv_fail_on_path("getrandom", error);
  }
  for (size_t i = 0; i < sizeof bits; i++) snprintf(id->text + 2 * i, 3, "%02x", bits[i]);
  return true;
}

static bool set_number(vv_ledger *ledger, const char *key, int64_t value) {
  return !json_object_set_new(ledger->root, key, json_integer(value));
}

static void forget_before(json_t *entries, int64_t oldest_ms) {
  for (size_t i = json_array_size(entries); i--;) {
    const json_t *entry = json_array_get(entries, i);
    if (json_integer_value(json_object_get(entry, "at_ms")) < oldest_ms ||
        !json_is_string(json_object_get(entry, "id"))) {
      json_array_remove(entries, i);
    }
  }
}

// Where the boot has no id to read, a reboot shows only when the boot clock has gone back; taking
// two boots for one just counts less time.
static bool advance_clocks(vv_ledger *ledger, const ledger_file *saved, vv_error *error) {
  char boot_id[37];
  const vv_path path =
      vv_path_in(ledger->policy->device_root.text, "proc/sys/kernel/random/boot_id");
  if (!vv_read_short_file(path.text, boot_id, sizeof boot_id)) strcpy(boot_id, "unknown");
  boot_id[strcspn(boot_id, "\n")] = '\0';
  int64_t boot_ms = (int64_t)(vv_boot_time() / VV_NS_PER_MS);
  int64_t wall_ms = (int64_t)(vv_read_clock(CLOCK_REALTIME) / VV_NS_PER_MS);
  bool is_same_boot = strcmp(boot_id, "unknown") == 0 ? boot_ms >= saved->boot_ms
                                                      : !strcmp(boot_id, saved->boot_id);
  int64_t passed = is_same_boot ? VV_MAX(boot_ms - saved->boot_ms, 0) : boot_ms;
  bool is_new = !saved->wall_ms && !saved->age_clock_ms;
  int64_t aged = is_same_boot && !is_new ? passed : VV_MAX(passed, wall_ms - saved->wall_ms);
  ledger->now_ms = saved->now_ms + passed;
  ledger->age_clock_ms = saved->age_clock_ms + aged;
  forget_before(ledger->captures, ledger->now_ms - VV_MS_PER_DAY);
  forget_before(ledger->uploads, ledger->now_ms - VV_MS_PER_DAY);
  return (set_number(ledger, "boot_ms", boot_ms) && set_number(ledger, "wall_ms", wall_ms) &&
          !json_object_set_new(ledger->root, "boot_id", json_string(boot_id))) ||
         vv_fail(error, VV_OUT_OF_MEMORY);
}

static bool take_up(vv_ledger *ledger, const ledger_file *saved, vv_error *error) {
  snprintf(ledger->device_id.text, sizeof ledger->device_id.text, "%s", saved->device_id);
  ledger->closed_until_ms = saved->closed_until_ms;
  ledger->backoff_until_ms = saved->backoff_until_ms;
  ledger->retry_after_ms = saved->retry_after_ms;
  ledger->failures = saved->failures;
  ledger->captures = saved->captures;
  ledger->uploads = saved->uploads;
  return advance_clocks(ledger, saved, error);
}

static bool start_afresh(vv_ledger *ledger, vv_error *error) {
  vv_id id;
  if (!vv_id_create(&id, error)) return false;
  json_decref(ledger->root);
  ledger->root = json_pack("{si ss s[] s[]}", "schema_version", LEDGER_VERSION, "device_id",
                           id.text, "captures", "uploads");
  if (!ledger->root) return vv_fail(error, VV_OUT_OF_MEMORY);
  const ledger_file empty = {.device_id = id.text,
                             .boot_id = "",
                             .captures = json_object_get(ledger->root, "captures"),
                             .uploads = json_object_get(ledger->root, "uploads")};
  if (!take_up(ledger, &empty, error)) return false;
  if (ledger->was_damaged) ledger->closed_until_ms = ledger->now_ms + VV_MS_PER_DAY;
  return vv_ledger_save(ledger, error);
}

static bool read_ledger(vv_ledger *ledger, const char *path, vv_error *error) {
  size_t size;
  char *bytes = vv_file_read(path, MAX_LEDGER_SIZE, &size, error);
  if (!bytes) return false;
  ledger->root = vv_json_parse((vv_text){bytes, size}, error);
  free(bytes);
  if (json_integer_value(json_object_get(ledger->root, "schema_version")) > LEDGER_VERSION) {
    return vv_fail(error, "%s was written by a later version of Vivace", path);
  }
  ledger_file saved = {0};
  ledger->was_damaged =
      !ledger->root || !vv_schema_read(ledger->root, NULL, MEMBERS, &saved, error);
  return ledger->was_damaged ? start_afresh(ledger, error) : take_up(ledger, &saved, error);
}

bool vv_ledger_open(vv_ledger *ledger, const vv_policy *policy, vv_error *error) {
  *ledger = (vv_ledger){.policy = policy, .lock = -1};
  const char *folder = policy->state.text;
  if (!vv_make_folders(folder, error)) return false;
  if ((ledger->lock = vv_lock_path(folder, true, error)) < 0) return false;
  const vv_path path = vv_path_in(folder, LEDGER_FILE);
  if (access(path.text, F_OK) && errno == ENOENT) return start_afresh(ledger, error);
  return read_ledger(ledger, path.text, error);
}

bool vv_ledger_save(vv_ledger *ledger, vv_error *error) {
  bool is_set = set_number(ledger, "now_ms", ledger->now_ms) &&
                set_number(ledger, "age_clock_ms", ledger->age_clock_ms) &&
                set_number(ledger, "closed_until_ms", ledger->closed_until_ms) &&
                set_number(ledger, "backoff_until_ms", ledger->backoff_until_ms) &&
                set_number(ledger, "retry_after_ms", ledger->retry_after_ms) &&
                set_number(ledger, "failures", ledger->failures);
  char *text = is_set ? vv_json_dump(json_incref(ledger->root), true) : NULL;
  if (!text) return vv_fail(error, VV_OUT_OF_MEMORY);
  bool saved = vv_replace_durably(ledger->policy->state.text, LEDGER_FILE, vv_text_of(text), error);
  free(text);
  return saved;
}

bool vv_ledger_grants_quota(const vv_ledger *ledger, vv_error *why_not) {
  return ledger->now_ms >= ledger->closed_until_ms ||
         vv_fail(why_not, "the ledger was damaged, so the quotas count as used for a day");
}

int64_t vv_ledger_retry_in_ms(const vv_ledger *ledger) {
  int64_t until_ms = VV_MAX(ledger->backoff_until_ms, ledger->retry_after_ms);
  return VV_MAX(until_ms - ledger->now_ms, 0);
}

void vv_ledger_keep_time(vv_ledger *ledger) {
  int64_t saved_ms = json_integer_value(json_object_get(ledger->root, "age_clock_ms"));
  if (ledger->age_clock_ms - saved_ms >= SAVE_PERIOD_MS) vv_ledger_save(ledger, &(vv_error){0});
}

void vv_ledger_close(vv_ledger *ledger) {
  json_decref(ledger->root);
  vv_unlock_path(ledger->lock);
  ledger->root = NULL;
  ledger->lock = -1;
}

static bool matches(const json_t *entry, json_t *pattern) {
  const char *key;
  json_t *value;
  json_object_foreach(pattern, key, value) {
    if (!json_equal(value, json_object_get(entry, key))) return false;
  }
  return true;
}

json_t *vv_ledger_find(const json_t *entries, json_t *pattern, int64_t *count) {
  json_t *first = NULL;
  int64_t found = 0;
  for (size_t i = json_array_size(entries); i--;) {
    if (!matches(json_array_get(entries, i), pattern)) continue;
    first = json_array_get(entries, i);
    found++;
  }
  json_decref(pattern);
  if (count) *count = found;
  return first;
}
