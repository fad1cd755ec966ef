// What the routes that scan a fleet share: the app, the filter, and the incidents that pass it.
#pragma once

#include "server/http/call.h"
#include "server/index/fleet.h"

enum { VV_MS_PER_SECOND = 1000 };

typedef struct {
  vv_call *call;
  const vv_fleet *fleet;
  vv_arena scratch;
  vv_buffer text;
  int64_t from_ms, to_ms;  // 0 and INT64_MAX if the filter has none
  uint32_t *rows;          // the indexes of the incidents that pass, in order
  size_t count;
  const char *metric_name;
  const double *metric;  // by incident; NULL if none has it
} vv_question;

typedef bool (*vv_answer)(vv_question *question, vv_error *error);

// Refuses any parameter that is neither the filter's nor in `parameters`, which end in NULL.
bool vv_ask(vv_call *call, const char *const *parameters, vv_answer answer, vv_error *error);

// The call's app, checked; or if its token is for all and it names none, the only one that has
// packages. NULL if none has.
bool vv_find_app(vv_call *call, const char **app, vv_error *error);

// From `from` and `to`: 0 and INT64_MAX if they are absent.
bool vv_call_period(vv_call *call, int64_t *from_ms, int64_t *to_ms, vv_error *error);

// These leave the value alone if the parameter is absent. `choices` end in NULL.
bool vv_call_choice(vv_call *call, const char *name, const char *const *choices, unsigned *choice,
                    vv_error *error);
bool vv_call_limit(vv_call *call, size_t most, size_t *limit, vv_error *error);

// Zeroed memory that lasts as long as the question.
#define VV_SCRATCH(question, type, count) \
  ((type *)vv_arena_alloc(&(question)->scratch, ((count) + 1) * sizeof(type)))

static inline const vv_incident *vv_question_row(const vv_question *question, size_t row) {
  return &question->fleet->incidents.items[question->rows[row]];
}

// Adds to a list with commas, as statements take it.
void vv_list_number(vv_buffer *list, int64_t number);

void vv_json_cause(vv_json *json, vv_text signature);

// Declares that the output is one of the HTML reports.
void vv_call_answer_with_page(vv_call *call);
