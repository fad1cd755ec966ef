// Writes incidents to the database, and takes them out of it.
#include "base/json_reader.h"
#include "server/index/fleet.h"
#include "server/judge/judge.h"
#include "server/packages/hooks.h"

enum { MOST_METRICS_TEXT = VV_MAX_METRICS * (VV_MAX_METRIC_NAME + 32) };

typedef struct {
  char text[MOST_METRICS_TEXT];
} metrics_text;

// Returns the change's number, or 0. It locks the app's row until the transaction ends.
static int64_t count_change(vv_db *db, const char *app, vv_error *error) {
  const vv_db_rows *rows = vv_db_run(db, "count_change", VV_DB_ARGS(vv_db_string(app)), error);
  return rows ? rows->cells->integer : 0;
}

static metrics_text list_metrics(json_t *metrics) {
  metrics_text list = {""};
  const char *name;
  json_t *value;
  json_object_foreach(metrics, name, value) {
    size_t used = strlen(list.text);
    snprintf(list.text + used, sizeof list.text - used, "%s%s=%.17g", used ? " " : "", name,
             json_number_value(value));
  }
  return list;
}

static vv_db_value label_of(const json_t *incident, vv_label label) {
  return vv_db_string(json_string_value(json_object_get(incident, VV_LABEL_NAMES[label])));
}

static vv_db_value time_of(const json_t *incident, const char *key) {
  const json_t *value = json_object_get(incident, key);
  return json_is_integer(value) ? vv_db_int(json_integer_value(value)) : vv_db_null(VV_DB_INT);
}

static bool add_incident(vv_db *db, const vv_stored_package *package, const json_t *incident,
                         vv_error *error) {
  const metrics_text metrics = list_metrics(json_object_get(incident, "metrics"));
  int64_t change = count_change(db, package->app, error);
  const vv_db_args row = VV_DB_ARGS(
      vv_db_int(package->number), vv_db_string(package->app), vv_db_int(change),
      vv_db_int(package->received_ms), label_of(incident, VV_LABEL_VERSION),
      label_of(incident, VV_LABEL_PRESET), label_of(incident, VV_LABEL_TRIGGER),
      label_of(incident, VV_LABEL_PAGE), label_of(incident, VV_LABEL_SCENARIO),
      label_of(incident, VV_LABEL_DEVICE), label_of(incident, VV_LABEL_CAUSE),
      vv_db_int(json_is_true(json_object_get(incident, "is_strong"))),
      time_of(incident, "duration_ns"), time_of(incident, "window_ns"), vv_db_string(metrics.text));
  return change && vv_db_run(db, "add_incident", row, error);
}

bool vv_index_store(vv_db *db, const vv_stored_package *package, vv_text verdict, vv_error *error) {
  const vv_verdict_parts parts = vv_verdict_split(verdict);
  const vv_db_args detail = VV_DB_ARGS(vv_db_int(package->number), vv_db_text(parts.detail),
                                       vv_db_bytes(parts.run.size ? parts.run : (vv_text){0}));
  json_t *incident = vv_json_parse(parts.incident, error);
  bool is_stored = incident && add_incident(db, package, incident, error) &&
                   vv_db_run(db, "add_incident_detail", detail, error);
  json_decref(incident);
  return is_stored;
}

bool vv_index_remove(vv_db *db, const vv_stored_package *package, vv_error *error) {
  const vv_db_value number = vv_db_int(package->number);
  const vv_db_rows *removed = vv_db_run(db, "remove_incident", VV_DB_ARGS(number), error);
  if (!removed || !removed->changed) return removed;
  int64_t change = count_change(db, package->app, error);
  return change && vv_db_run(db, "add_erasure",
                             VV_DB_ARGS(vv_db_string(package->app), vv_db_int(change), number,
                                        vv_db_int(package->received_ms)),
                             error);
}

bool vv_index_expire(vv_db *db, int64_t before_ms, vv_error *error) {
  const vv_db_args before = VV_DB_ARGS(vv_db_int(before_ms));
  return vv_db_run(db, "expire_incidents", before, error) &&
         vv_db_run(db, "expire_erasures", before, error) &&
         vv_db_run(db, "expire_fleets", before, error);
}
