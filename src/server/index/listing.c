// GET /v1/packages. A cursor is the number of the last package that was listed.
#include "server/index/listing.h"

#include <inttypes.h>

#include "report/json_fields.h"
#include "server/index/question.h"

enum { USUAL_PAGE = 50, LONGEST_PAGE = 200 };
enum { ANALYSED, PENDING, REJECTED };
// The columns of the statement describe_packages.
enum { NUMBER, ID, STATE, RECEIVED, REASON, DEVICE_ID, IS_STRONG, DURATION, FIRST_LABEL };

static const char *const PARAMETERS[] = {"status", "evidence", "device_id",
                                         "limit",  "cursor",   NULL};
// Only the judge finds labels and evidence.
static const char *const UNJUDGED_PARAMETERS[] = {"status", "device_id", "from", "to",
                                                  "limit",  "cursor",    NULL};
static const char *const STATUSES[] = {"analysed", "pending", "rejected", NULL};
static const char *const STATES[] = {"analysed", "queued", "set_aside"};
static const char *const STANDINGS[] = {[VV_WEAK] = "weak", [VV_STRONG] = "strong", NULL};

typedef struct {
  size_t limit;
  int64_t cursor, total;
  int64_t numbers[LONGEST_PAGE + 1];  // one more than the limit, if there is a next page
  size_t count;
} page;

static void write_incident(vv_json *json, const vv_db_value *row) {
  if (row[IS_STRONG].is_null) return vv_json_null(json, "incident");
  vv_json_begin_object(json, "incident");
  vv_json_text(json, "device_id", row[DEVICE_ID].text);
  for (vv_label label = 0; label < VV_LABEL_CAUSE; label++) {
    vv_json_text(json, VV_LABEL_NAMES[label], row[FIRST_LABEL + label].text);
  }
  vv_json_cause(json, row[FIRST_LABEL + VV_LABEL_CAUSE].text);
  vv_json_string(json, "evidence", STANDINGS[row[IS_STRONG].integer ? VV_STRONG : VV_WEAK]);
  vv_json_number(json, "duration_ns", row[DURATION].is_null ? VV_NOT_KNOWN : row[DURATION].integer);
  vv_json_end_object(json);
}

static void write_package(vv_json *json, const char *key, const vv_db_value *row) {
  unsigned status = ANALYSED;
  while (status < REJECTED && !vv_text_is(row[STATE].text, STATES[status])) status++;
  vv_json_begin_object(json, key);
  vv_json_text(json, "id", row[ID].text);
  vv_json_string(json, "status", STATUSES[status]);
  vv_json_int(json, "received_at", row[RECEIVED].integer / VV_MS_PER_SECOND);
  vv_json_text(json, "error", row[REASON].text);
  write_incident(json, row);
  vv_json_end_object(json);
}

bool vv_json_packages(vv_call *call, const char *key, const int64_t *numbers, size_t count,
                      vv_error *error) {
  vv_buffer list = {0};
  for (size_t i = 0; i < count; i++) vv_list_number(&list, numbers[i]);
  const vv_db_rows *rows = vv_db_run(call->db, "describe_packages",
                                     VV_DB_ARGS(vv_db_text(vv_buffer_text(&list))), error);
  vv_vec_free(&list);
  for (size_t i = 0; rows && i < rows->count; i++)
    write_package(&call->json, key, vv_db_row(rows, i));
  return rows;
}

static bool begin_page(vv_call *call, page *self, vv_error *error) {
  *self = (page){.limit = USUAL_PAGE, .cursor = INT64_MAX};
  return vv_call_limit(call, LONGEST_PAGE, &self->limit, error) &&
         vv_call_number(call, "cursor", INT64_MAX, &self->cursor, error);
}

static bool write_page(vv_call *call, const page *self, vv_error *error) {
  vv_json *json = &call->json;
  char next[24];
  snprintf(next, sizeof next, "%" PRId64, self->numbers[self->limit - 1]);
  vv_json_begin_object(json, NULL);
  vv_json_begin_array(json, "packages");
  if (!vv_json_packages(call, NULL, self->numbers, VV_MIN(self->count, self->limit), error)) {
    return false;
  }
  vv_json_end_array(json);
  vv_json_int(json, "total", self->total);
  vv_json_string(json, "next", self->count > self->limit ? next : NULL);
  vv_json_end_object(json);
  return true;
}

// Both lists are in order of arrival.
static bool keep_device(vv_question *question, const char *device_id, vv_error *error) {
  const vv_db_rows *own = vv_db_run(question->call->db, "list_device_packages",
                                    VV_DB_ARGS(vv_db_string(device_id)), error);
  if (!own) return false;
  size_t kept = 0;
  for (size_t row = 0, next = 0; row < question->count; row++) {
    int64_t package = vv_question_row(question, row)->package;
    while (next < own->count && own->cells[next].integer < package) next++;
    if (next == own->count) break;
    if (own->cells[next].integer == package) question->rows[kept++] = question->rows[row];
  }
  question->count = kept;
  return true;
}

static bool list_incidents(vv_question *question, vv_error *error) {
  vv_call *call = question->call;
  const char *device_id = vv_call_parameter(call, "device_id");
  unsigned wanted = VV_GONE;
  page self;
  if (!begin_page(call, &self, error) ||
      !vv_call_choice(call, "evidence", STANDINGS, &wanted, error) ||
      (device_id && !keep_device(question, device_id, error))) {
    return false;
  }
  for (size_t row = question->count; row--;) {
    const vv_incident *incident = vv_question_row(question, row);
    bool is_wanted = wanted == VV_GONE || incident->standing == wanted;
    self.total += is_wanted;
    if (self.count <= self.limit && is_wanted && incident->package < self.cursor) {
      self.numbers[self.count++] = incident->package;
    }
  }
  return write_page(call, &self, error);
}

static bool list_unjudged(vv_call *call, unsigned status, vv_error *error) {
  page self;
  int64_t from_ms, to_ms;
  if (!vv_call_allow_parameters(call, UNJUDGED_PARAMETERS, error) ||
      !vv_call_check_app(call, error) || !vv_call_period(call, &from_ms, &to_ms, error) ||
      !begin_page(call, &self, error)) {
    return false;
  }
  const vv_db_value from = vv_db_int(from_ms), to = vv_db_int(to_ms);
  const vv_db_value state = vv_db_string(STATES[status]), app = vv_db_string(call->app);
  const vv_db_value device = vv_db_string(vv_call_parameter(call, "device_id"));
  const vv_db_args range = VV_DB_ARGS(state, app, device, from, to, vv_db_int(self.cursor),
                                      vv_db_int((int64_t)self.limit + 1));
  const vv_db_rows *listed = vv_db_run(call->db, "list_unjudged", range, error);
  const vv_db_rows *counted = listed ? vv_db_run(call->db, "count_unjudged",
                                                 VV_DB_ARGS(state, app, device, from, to), error)
                                     : NULL;
  if (!counted) return false;
  self.total = counted->cells->integer;
  for (; self.count < listed->count; self.count++) {
    self.numbers[self.count] = listed->cells[self.count].integer;
  }
  return write_page(call, &self, error);
}

bool vv_serve_packages(vv_call *call, vv_error *error) {
  unsigned status = ANALYSED;
  if (!vv_call_choice(call, "status", STATUSES, &status, error)) return false;
  return status == ANALYSED ? vv_ask(call, PARAMETERS, list_incidents, error)
                            : list_unjudged(call, status, error);
}
