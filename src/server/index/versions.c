// GET /v1/compare: one version against another, from the runs that the judge saved.
#include <stdio.h>

#include "base/keyset.h"
#include "compare/saved.h"
#include "compare/statistics.h"
#include "report/comparison_html.h"
#include "server/index/new_causes.h"
#include "server/index/slower_causes.h"

enum { MOST_CANDIDATES = 120, MOST_RUNS = 30, ROWS_IN_REPORT = 50, LONGEST_NOTE = 256 };
// Times are sums over a window, so one that is much longer or shorter than usual would mislead.
static const double MOST_WINDOW_RATIO = 2;

static const char *const SIDES[] = {[VV_BASE] = "base", [VV_TEST] = "test"};

typedef struct {
  size_t counts[VV_SIDE_COUNT];
} kind_tally;

typedef struct {
  vv_question *question;
  vv_string versions[VV_SIDE_COUNT];  // 0 for one with no incidents
  bool wants_page;
  vv_keyset kinds;  // a preset and a trigger
  VV_VEC(kind_tally) kind_tallies;
  vv_key kind;
  vv_tallies sides;
  double usual_window_ns;
  vv_saved_run runs[VV_SIDE_COUNT * MOST_RUNS];
  size_t run_count;
  size_t passed_over[VV_SIDE_COUNT];  // for the length of their windows
  vv_comparison *comparison;
  char *report;
} contest;

static vv_key kind_of(const vv_incident *incident) {
  return (vv_key){incident->labels[VV_LABEL_PRESET], incident->labels[VV_LABEL_TRIGGER], 0};
}

// VV_SIDE_COUNT for neither.
static vv_side side_of(const contest *self, const vv_incident *incident) {
  vv_side side = 0;
  vv_string version = incident->labels[VV_LABEL_VERSION];
  while (side < VV_SIDE_COUNT && (!version || version != self->versions[side])) side++;
  return side;
}

// The one with the most strong incidents on its weaker side.
static void choose_kind(contest *self) {
  for (size_t row = 0; row < self->question->count; row++) {
    const vv_incident *incident = vv_question_row(self->question, row);
    vv_side side = side_of(self, incident);
    if (side == VV_SIDE_COUNT) continue;
    uint32_t number = vv_keyset_add(&self->kinds, kind_of(incident));
    vv_vec_ensure(&self->kind_tallies, number)->counts[side] += incident->standing == VV_STRONG;
  }
  size_t most = 0;
  for (size_t number = 0; number < self->kind_tallies.count; number++) {
    const size_t *counts = self->kind_tallies.items[number].counts;
    size_t shared = VV_MIN(counts[VV_BASE], counts[VV_TEST]);
    if (!number || shared > most) self->kind = self->kinds.keys.items[number];
    most = VV_MAX(most, shared);
  }
}

static void tally_sides(contest *self) {
  vv_question *question = self->question;
  size_t kept = 0;
  self->sides = vv_tallies_new(question, VV_SIDE_COUNT);
  for (size_t row = 0; row < question->count; row++) {
    const vv_incident *incident = vv_question_row(question, row);
    const vv_key kind = kind_of(incident);
    vv_side side = side_of(self, incident);
    if (side == VV_SIDE_COUNT || kind.a != self->kind.a || kind.b != self->kind.b) continue;
    self->sides.keys[kept] = (uint16_t)side;
    question->rows[kept++] = question->rows[row];
  }
  question->count = kept;
  vv_tallies_fill(question, &self->sides);
}

static const vv_db_rows *look_up_listed(contest *self, const char *statement, vv_error *error) {
  vv_buffer *list = &self->question->text;
  const vv_db_args args = VV_DB_ARGS(vv_db_text(vv_buffer_text(list)));
  list->count = 0;
  return vv_db_run(self->question->call->db, statement, args, error);
}

static const vv_db_rows *find_windows(contest *self, vv_side side, vv_error *error) {
  vv_question *question = self->question;
  for (size_t row = question->count, listed = 0; row-- && listed < MOST_CANDIDATES;) {
    const vv_incident *incident = vv_question_row(question, row);
    if (self->sides.keys[row] != side || incident->standing != VV_STRONG) continue;
    vv_list_number(&question->text, incident->package);
    listed++;
  }
  return look_up_listed(self, "find_windows", error);
}

static bool fetch_runs(contest *self, vv_side side, vv_error *error) {
  const vv_db_rows *windows = find_windows(self, side, error);
  if (!windows) return false;
  if (!self->usual_window_ns && windows->count) {
    double lengths[MOST_CANDIDATES];
    for (size_t i = 0; i < windows->count; i++)
      lengths[i] = (double)vv_db_row(windows, i)[1].integer;
    self->usual_window_ns = vv_median(lengths, windows->count);
  }
  for (size_t i = 0, listed = 0; i < windows->count && listed < MOST_RUNS; i++) {
    double length = (double)vv_db_row(windows, i)[1].integer, usual = self->usual_window_ns;
    if (length > usual * MOST_WINDOW_RATIO || length < usual / MOST_WINDOW_RATIO) {
      self->passed_over[side]++;
      continue;
    }
    vv_list_number(&self->question->text, vv_db_row(windows, i)[0].integer);
    listed++;
  }
  const vv_db_rows *runs = look_up_listed(self, "find_runs", error);
  for (size_t i = 0; runs && i < runs->count; i++) {
    const vv_db_value *row = vv_db_row(runs, i);
    self->runs[self->run_count++] = (vv_saved_run){row[0].text.data, side, row[1].text};
  }
  return runs;
}

static const char *say_passed_over(contest *self, vv_side side, const char *opening) {
  char *text = VV_SCRATCH(self->question, char, LONGEST_NOTE);
  snprintf(text, LONGEST_NOTE,
           "%s%zu of the %s incidents %s passed over, for a window more than %g times longer or "
           "shorter than the base version's usual %.0f ms.",
           opening, self->passed_over[side], SIDES[side],
           self->passed_over[side] == 1 ? "was" : "were", MOST_WINDOW_RATIO,
           self->usual_window_ns / 1e6);
  return text;
}

// The engine never saw those runs, so its report would not tell of them.
static void note_passed_over(contest *self) {
  vv_comparison *comparison = self->comparison;
  const char **notes =
      VV_SCRATCH(self->question, const char *, comparison->notes.count + VV_SIDE_COUNT);
  size_t count = 0;
  for (vv_side side = 0; side < VV_SIDE_COUNT; side++) {
    if (!self->passed_over[side]) continue;
    notes[count++] = say_passed_over(self, side, "");
    if (!comparison->runs[side].count)
      comparison->headline = say_passed_over(self, side, "No evidence: ");
  }
  VV_EACH (note, &comparison->notes) notes[count++] = *note;
  comparison->notes.items = notes;
  comparison->notes.count = comparison->notes.total = count;
}

// Returns whether there are any.
static bool write_worse_causes(const contest *self) {
  bool has_new = vv_json_new_causes(self->question, &self->sides);
  return vv_json_slower_causes(self->question, &self->sides) || has_new;
}

static bool answer_with_page(contest *self, vv_error *error) {
  vv_call *call = self->question->call;
  vv_json_begin_object(&call->json, NULL);
  write_worse_causes(self);
  vv_json_end_object(&call->json);
  self->report = vv_versions_html(self->comparison, vv_buffer_string(&call->output), error);
  call->output.count = 0;
  if (!self->report) return false;
  vv_call_answer_with_page(call);
  vv_buffer_append(&call->output, vv_text_of(self->report));
  return true;
}

static void write_answer(const contest *self) {
  const vv_fleet *fleet = self->question->fleet;
  vv_json *json = &self->question->call->json;
  vv_json_begin_object(json, NULL);
  vv_json_text(json, "preset", vv_fleet_value(fleet, VV_LABEL_PRESET, (vv_string)self->kind.a));
  vv_json_text(json, "trigger", vv_fleet_value(fleet, VV_LABEL_TRIGGER, (vv_string)self->kind.b));
  for (vv_side side = 0; side < VV_SIDE_COUNT; side++) {
    vv_json_begin_object(json, SIDES[side]);
    vv_json_figures(json, &self->sides.items[side]);
    vv_json_int(json, "passed_over", (int64_t)self->passed_over[side]);
    vv_json_end_object(json);
  }
  bool is_worse = write_worse_causes(self);
  vv_json_string(json, "verdict",
                 vv_verdict_name(is_worse ? VV_REGRESSION : self->comparison->verdict));
  vv_json_raw(json, "comparison", vv_text_of(self->report));
  vv_json_end_object(json);
}

static bool compare(void *context, vv_error *error) {
  contest *self = context;
  vv_compare_options options = VV_COMPARE_DEFAULTS;
  options.top = ROWS_IN_REPORT;
  choose_kind(self);
  tally_sides(self);
  if (!fetch_runs(self, VV_BASE, error) || !fetch_runs(self, VV_TEST, error) ||
      !(self->comparison = vv_compare_saved(self->runs, self->run_count, &options, error))) {
    return false;
  }
  note_passed_over(self);
  if (self->wants_page) return answer_with_page(self, error);
  if (!(self->report = vv_comparison_json(self->comparison, error))) return false;
  write_answer(self);
  return true;
}

static bool read_request(contest *self, vv_error *error) {
  vv_call *call = self->question->call;
  const char *names[VV_SIDE_COUNT];
  for (vv_side side = 0; side < VV_SIDE_COUNT; side++) {
    if (!(names[side] = vv_call_parameter(call, SIDES[side]))) {
      return vv_call_refuse(call, 400, error, "%s must name a version", SIDES[side]);
    }
    self->versions[side] =
        vv_strings_find(&self->question->fleet->values[VV_LABEL_VERSION], vv_text_of(names[side]));
  }
  if (!strcmp(names[VV_BASE], names[VV_TEST])) {
    return vv_call_refuse(call, 400, error, "base and test are the same version");
  }
  if (vv_call_parameter(call, VV_LABEL_NAMES[VV_LABEL_VERSION])) {
    return vv_call_refuse(call, 400, error, "base and test take the place of app_version");
  }
  unsigned format = 0;
  bool is_known =
      vv_call_choice(call, "format", (const char *[]){"json", "html", NULL}, &format, error);
  self->wants_page = format;
  return is_known;
}

static bool answer(vv_question *question, vv_error *error) {
  contest self = {.question = question};
  bool is_answered = read_request(&self, error) && vv_guard(compare, &self, error);
  free(self.report);
  vv_comparison_free(self.comparison);
  vv_keyset_free(&self.kinds);
  vv_vec_free(&self.kind_tallies);
  return is_answered;
}

bool vv_serve_comparison(vv_call *call, vv_error *error) {
  return vv_ask(call, (const char *[]){"base", "test", "format", NULL}, answer, error);
}
