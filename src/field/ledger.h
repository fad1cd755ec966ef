// What a device remembers across restarts: its id, its own clocks, and the last day's use of the
// quotas. Having the ledger open also locks the spool against every other thread and process.
#pragma once

#include "field/policy.h"

static const int64_t VV_MS_PER_DAY = 24 * 60 * 60 * 1000;

typedef struct {
  char text[33];
} vv_id;

enum { VV_ID_DIGITS = sizeof(vv_id) - 1 };

static inline bool vv_is_id(const char *text) {
  return strspn(text, "0123456789abcdef") == VV_ID_DIGITS && !text[VV_ID_DIGITS];
}

// 128 random bits in hex. False if the kernel has none to give.
bool vv_id_create(vv_id *id, vv_error *error);

typedef struct {
  const vv_policy *policy;
  int lock;
  json_t *root;
  bool was_damaged;

  vv_id device_id;
  // The time that is known to have passed, whatever the wall clock did. It leaves out the time for
  // which the device was off, so a quota can last too long but never too short.
  int64_t now_ms;
  // Adds the time off as the wall clock tells it, so that packages expire all the same.
  int64_t age_clock_ms;
  int64_t closed_until_ms;  // after damage, when the quotas that it may have held are over
  int64_t backoff_until_ms, retry_after_ms, failures;  // of uploads
  json_t *captures, *uploads;  // objects with `at_ms` and `id`, all from the last day
} vv_ledger;

// Creates the policy's folder if need be. Close the ledger after a failure too.
bool vv_ledger_open(vv_ledger *ledger, const vv_policy *policy, vv_error *error);
bool vv_ledger_save(vv_ledger *ledger, vv_error *error);
void vv_ledger_close(vv_ledger *ledger);

// False while the quotas count as used, after damage.
bool vv_ledger_grants_quota(const vv_ledger *ledger, vv_error *why_not);

// How long uploads must still wait, for the back-off or the server.
int64_t vv_ledger_retry_in_ms(const vv_ledger *ledger);

// Saves it if its clocks have gone far since the last time. What they gain is lost at a reboot.
void vv_ledger_keep_time(vv_ledger *ledger);

// The first of the entries that have all the members of `pattern`, or NULL; and their number.
// It takes over the pattern. `count` may be NULL.
json_t *vv_ledger_find(const json_t *entries, json_t *pattern, int64_t *count);
