#include "field/spool.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

const char *const vv_package_files[] = {
    VV_METADATA_FILE, VV_UPLOAD_POLICY_FILE, VV_STATS_FILE, VV_EVENTS_FILE,
    VV_PRESET_FILE,   VV_LOG_FILE,           VV_TRACE_FILE, NULL};

vv_path vv_spool_folder(const vv_policy *policy) { return vv_path_in(policy->state.text, "spool"); }

static vv_path work_folder(const vv_policy *policy) {
  return vv_path_in(policy->state.text, "work");
}

vv_path vv_spool_path(const vv_policy *policy, const vv_spooled *package) {
  return vv_path_in(vv_spool_folder(policy).text, package->name);
}

static int64_t size_of_package(const char *folder) {
  int64_t bytes = 0;
  for (const char *const *name = vv_package_files; *name; name++) {
    struct stat status;
    if (!stat(vv_path_in(folder, *name).text, &status)) bytes += status.st_size;
  }
  return bytes;
}

// A package's name is its time, a dash and its id.
static bool parse_name(const char *name, vv_spooled *package) {
  vv_text rest = vv_text_of(name);
  if (rest.size >= sizeof package->name || !vv_is_digit(*name) ||
      !vv_text_consume_int(&rest, &package->made_ms) || !vv_text_consume(&rest, "-") ||
      !vv_is_id(rest.data)) {
    return false;
  }
  strcpy(package->name, name);
  strcpy(package->id.text, rest.data);
  return true;
}

static int compare_ages(const void *a, const void *b) {
  return VV_COMPARE(((const vv_spooled *)a)->made_ms, ((const vv_spooled *)b)->made_ms);
}

void vv_spool_list(const vv_ledger *ledger, vv_spool *spool) {
  DIR *folder = opendir(vv_spool_folder(ledger->policy).text);
  for (const struct dirent *entry; folder && (entry = readdir(folder));) {
    vv_spooled package;
    if (!parse_name(entry->d_name, &package)) continue;
    package.bytes = size_of_package(vv_spool_path(ledger->policy, &package).text);
    vv_vec_push(spool, package);
  }
  if (folder) closedir(folder);
  vv_vec_sort(spool, compare_ages);
}

void vv_spool_remove(const vv_ledger *ledger, const vv_spooled *package) {
  const vv_path work = work_folder(ledger->policy), doomed = vv_path_in(work.text, package->name);
  vv_make_folders(work.text, &(vv_error){0});
  if (rename(vv_spool_path(ledger->policy, package).text, doomed.text)) return;
  vv_sync_path(vv_spool_folder(ledger->policy).text, &(vv_error){0});
  vv_remove_tree(doomed.text);
}

static void remove_abandoned_work(const vv_policy *policy) {
  const vv_path work = work_folder(policy);
  DIR *folder = opendir(work.text);
  for (const struct dirent *entry; folder && (entry = readdir(folder));) {
    // Drafts and removed packages; the folder may have been someone else's first.
    if (!vv_is_id(entry->d_name) && !parse_name(entry->d_name, &(vv_spooled){0})) continue;
    const vv_path path = vv_path_in(work.text, entry->d_name);
    int lock = vv_lock_path(path.text, false, &(vv_error){0});
    if (lock >= 0) vv_remove_tree(path.text);
    vv_unlock_path(lock);
  }
  if (folder) closedir(folder);
}

// The shorter of its own retention and today's. One from the future has outlived its ledger.
static bool has_expired(const vv_ledger *ledger, const vv_spooled *package) {
  const vv_path folder = vv_spool_path(ledger->policy, package);
  json_t *own = vv_json_load(vv_path_in(folder.text, VV_UPLOAD_POLICY_FILE).text, &(vv_error){0});
  int64_t own_days = json_integer_value(json_object_get(own, "retention_days"));
  int64_t days = ledger->policy->upload.retention_days;
  json_decref(own);
  if (own_days > 0) days = VV_MIN(days, own_days);
  return llabs(ledger->age_clock_ms - package->made_ms) >= days * VV_MS_PER_DAY;
}

void vv_spool_tidy(const vv_ledger *ledger, int64_t incoming) {
  remove_abandoned_work(ledger->policy);
  vv_spool spool = {0};
  vv_spool_list(ledger, &spool);
  int64_t room = ledger->policy->spool_max_bytes - incoming;
  for (size_t i = spool.count; i--;) {
    const vv_spooled *package = &spool.items[i];
    if (has_expired(ledger, package) || (room -= package->bytes) < 0) {
      vv_spool_remove(ledger, package);
    }
  }
  vv_vec_free(&spool);
}

bool vv_draft_begin(vv_draft *draft, const vv_ledger *ledger, vv_id id, vv_error *error) {
  *draft = (vv_draft){id, vv_path_in(work_folder(ledger->policy).text, id.text), -1};
  return vv_make_folders(draft->folder.text, error) &&
         (draft->lock = vv_lock_path(draft->folder.text, true, error)) >= 0;
}

bool vv_draft_commit(const vv_draft *draft, vv_ledger *ledger, vv_path *result, vv_error *error) {
  const vv_policy *policy = ledger->policy;
  int64_t bytes = size_of_package(draft->folder.text);
  if (bytes > policy->spool_max_bytes) {
    return vv_fail(error, "it has %" PRId64 " bytes, and spool_max_bytes is %" PRId64, bytes,
                   policy->spool_max_bytes);
  }
  vv_spool_tidy(ledger, bytes);
  vv_spooled package;
  snprintf(package.name, sizeof package.name, "%" PRId64 "-%s", ledger->age_clock_ms,
           draft->id.text);
  *result = vv_spool_path(policy, &package);
  const vv_path spool = vv_spool_folder(policy);
  return vv_make_folders(spool.text, error) && vv_sync_path(draft->folder.text, error) &&
         (!rename(draft->folder.text, result->text) || vv_fail_on_path(result->text, error)) &&
         vv_sync_path(spool.text, error);
}

void vv_draft_end(vv_draft *draft) {
  if (draft->lock < 0) return;
  vv_remove_tree(draft->folder.text);
  vv_unlock_path(draft->lock);
  draft->lock = -1;
}
