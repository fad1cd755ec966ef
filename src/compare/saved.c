#include "compare/saved.h"

#include "analysis/analyzer.h"
#include "compare/comparer.h"
#include "wire/fields/saved_run.h"
#include "wire/proto_writer.h"

enum { SAVED_METHODS = 200, SAVED_PATHS = 200, SAVED_NAME_BYTES = 256, MOST_NUMBERS = 16 };

typedef struct {
  vv_trace *trace;
  vv_comparer *comparer;
  vv_buffer *out;
  VV_VEC(vv_method_sample) methods;
  vv_strings names;
  vv_proto_writer message;
} saver;

typedef struct {
  vv_comparer *comparer;
  const vv_saved_run *runs;
  size_t count;
  VV_VEC(vv_string) names;  // of the run in hand, in the comparer's pool
} loader;

// Writes a name before its first use.
static int64_t name_number(saver *self, vv_text name) {
  uint32_t known = VV_MAX(self->names.count, 1);
  name.size = VV_MIN(name.size, SAVED_NAME_BYTES);
  vv_string number = vv_strings_intern(&self->names, name);
  if (number == known) vv_put_text(&self->message, VV_SAVED_NAME, name);
  return number;
}

static int64_t pooled_number(saver *self, vv_string string) {
  return name_number(self, vv_strings_text(&self->comparer->strings, string));
}

// Each is one more than its value, so that what is not known takes one byte.
static void put_numbers(saver *self, uint32_t field, const int64_t *numbers, size_t count) {
  size_t begun = vv_put_begin(&self->message, field);
  for (size_t i = 0; i < count; i++) {
    vv_put_packed_varint(&self->message, numbers[i] < 0 ? 0 : (uint64_t)numbers[i] + 1);
  }
  vv_put_end(&self->message, begun);
}

static void put_method(saver *self, const vv_method_sample *method) {
  int64_t process = pooled_number(self, method->process), name = pooled_number(self, method->name);
  const int64_t *values = method->values;
  const int64_t numbers[] = {process,
                             name,
                             method->waits,
                             method->longest_wait,
                             method->on_main_thread,
                             method->counts_resumes,
                             values[VV_MEASURE_SELF],
                             values[VV_MEASURE_SELF_CPU],
                             values[VV_MEASURE_WALL],
                             values[VV_MEASURE_CPU],
                             values[VV_MEASURE_CALLS]};
  put_numbers(self, VV_SAVED_METHOD, numbers, VV_LENGTH(numbers));
}

static void put_path(saver *self, const vv_call_tree *tree, const vv_call_node *node) {
  const vv_call_weight *weight = &node->sides[0];
  const int64_t numbers[] = {
      node->parent,    name_number(self, vv_strings_text(&tree->names, node->name)),
      node->kind,      node->is_main,
      weight->wall_ns, weight->cpu_ns,
      weight->calls,   weight->unseen_ns};
  put_numbers(self, VV_SAVED_PATH, numbers, VV_LENGTH(numbers));
}

static int longest_first(const void *left, const void *right) {
  const vv_method_sample *a = left, *b = right;
  return VV_COMPARE(b->values[VV_MEASURE_WALL], a->values[VV_MEASURE_WALL]);
}

static void put_longest_methods(saver *self, const vv_run_methods *methods) {
  for (vv_method_cursor at = {.methods = methods}; vv_next_method(&at);) {
    vv_vec_push(&self->methods, at.method);
  }
  vv_vec_sort(&self->methods, longest_first);
  self->methods.count = VV_MIN(self->methods.count, SAVED_METHODS);
  VV_EACH (method, &self->methods) put_method(self, method);
}

static void save(void *scratch) {
  saver *self = scratch;
  vv_summary *summary = vv_vec_ensure(&self->comparer->summaries, 0);
  *summary = (vv_summary){.wants_tree = true, .startup_ns = VV_NOT_KNOWN};
  vv_summarize_trace(self->comparer, summary, self->trace);
  if (summary->run.left_out) return;
  const char *type = summary->run.start_type;
  int64_t app = pooled_number(self, summary->app);
  const int64_t numbers[] = {app,
                             type ? name_number(self, vv_text_of(type)) : 0,
                             summary->startup_ns,
                             summary->slices,
                             summary->tree.has_scheduling,
                             summary->tree.has_thread_clock};
  put_numbers(self, VV_SAVED_RUN, numbers, VV_LENGTH(numbers));
  put_longest_methods(self, &summary->methods);
  vv_call_tree_prune(&summary->tree, SAVED_PATHS);
  VV_EACH (node, &summary->tree.nodes) put_path(self, &summary->tree, node);
  if (self->message.failed) vv_out_of_memory();
  vv_buffer_append(self->out, vv_proto_written(&self->message));
}

static void release_saver(void *scratch) {
  saver *self = scratch;
  vv_comparison_free(&self->comparer->result);
  vv_vec_free(&self->methods);
  vv_strings_free(&self->names);
  vv_proto_free(&self->message);
}

void vv_save_run(vv_trace *trace, const char *process, vv_buffer *out) {
  vv_compare_options options = VV_COMPARE_DEFAULTS;
  options.processes[VV_BASE] = process;
  vv_error error;
  saver self = {trace, vv_comparer_new(&options, &error), .out = out};
  if (!self.comparer) vv_out_of_memory();
  vv_with_scratch(&self, save, release_saver);
}

static vv_string name_of(const loader *self, int64_t number) {
  return number > 0 && (size_t)number <= self->names.count ? self->names.items[number - 1] : 0;
}

static void take_run(const loader *self, vv_summary *summary, const int64_t *numbers) {
  summary->app = name_of(self, numbers[0]);
  summary->run.process = vv_compared_name(self->comparer, summary->app);
  summary->run.start_type = vv_compared_name(self->comparer, name_of(self, numbers[1]));
  summary->startup_ns = summary->run.start_type ? VV_MAX(numbers[2], 0) : VV_NOT_KNOWN;
  summary->slices = VV_MAX(numbers[3], 0);
  summary->tree.has_scheduling = numbers[4] > 0;
  summary->tree.has_thread_clock = numbers[5] > 0;
}

static bool take_method(const loader *self, vv_summary *summary, const int64_t *numbers) {
  const vv_method_sample method = {
      .process = name_of(self, numbers[0]),
      .name = name_of(self, numbers[1]),
      .waits = VV_MAX(numbers[2], 0),
      .longest_wait = (uint64_t)numbers[3] < VV_MARK_COUNT ? (uint8_t)numbers[3] : VV_MARK_NONE,
      .on_main_thread = numbers[4] > 0,
      .counts_resumes = numbers[5] > 0,
      .values = {[VV_MEASURE_SELF] = VV_MAX(numbers[6], 0),
                 [VV_MEASURE_SELF_CPU] = numbers[7],
                 [VV_MEASURE_WALL] = VV_MAX(numbers[8], 0),
                 [VV_MEASURE_CPU] = numbers[9],
                 [VV_MEASURE_CALLS] = VV_MAX(numbers[10], 0)}};
  vv_run_methods_add(&summary->methods, &method);
  return method.name;
}

static bool take_path(const loader *self, vv_call_tree *tree, const int64_t *numbers) {
  bool is_root = !tree->nodes.count;
  if ((uint64_t)numbers[2] > VV_NODE_PRUNED || is_root != (numbers[2] == VV_NODE_ROOT) ||
      (!is_root && (uint64_t)numbers[0] >= tree->nodes.count)) {
    return false;
  }
  vv_text name = vv_strings_text(&self->comparer->strings, name_of(self, numbers[1]));
  const vv_call_node node = {.parent = is_root ? VV_NONE : (uint32_t)numbers[0],
                             .name = vv_strings_intern(&tree->names, name),
                             .kind = (vv_node_kind)numbers[2],
                             .is_main = numbers[3] > 0,
                             .sides = {{.wall_ns = VV_MAX(numbers[4], 0),
                                        .cpu_ns = VV_MAX(numbers[5], 0),
                                        .calls = VV_MAX(numbers[6], 0),
                                        .unseen_ns = VV_MAX(numbers[7], 0)}}};
  vv_vec_push(&tree->nodes, node);
  return true;
}

static bool take_field(loader *self, vv_summary *summary, const vv_proto_field *field) {
  if (field->number == VV_SAVED_NAME) {
    vv_vec_push(&self->names, vv_strings_intern(&self->comparer->strings, field->bytes));
    return true;
  }
  if (field->number == VV_SAVED_PATH && !summary->wants_tree) return true;
  int64_t numbers[MOST_NUMBERS] = {0};
  vv_proto_reader reader = vv_proto_read(field->bytes);
  uint64_t value;
  for (size_t i = 0; i < MOST_NUMBERS && vv_proto_varint(&reader, &value); i++) {
    numbers[i] = value ? (int64_t)VV_MIN(value - 1, VV_MAX_TIME) : VV_NOT_KNOWN;
  }
  if (field->number == VV_SAVED_METHOD) return take_method(self, summary, numbers);
  if (field->number == VV_SAVED_PATH) return take_path(self, &summary->tree, numbers);
  if (field->number == VV_SAVED_RUN) take_run(self, summary, numbers);
  return true;
}

static void load(loader *self, vv_summary *summary, vv_text bytes) {
  vv_proto_reader reader = vv_proto_read(bytes);
  bool is_sound = true;
  self->names.count = 0;
  for (vv_proto_field field; is_sound && vv_proto_next(&reader, &field);) {
    is_sound = take_field(self, summary, &field);
  }
  if (is_sound && !reader.malformed && (summary->methods.count || summary->run.start_type)) return;
  vv_leave_out_for(self->comparer, summary, "damaged", &(vv_error){"its saved summary is damaged"});
}

static bool compare(void *context, __attribute__((unused)) vv_error *error) {
  loader *self = context;
  vv_comparer *comparer = self->comparer;
  size_t counts[VV_SIDE_COUNT] = {0};
  for (vv_side side = 0; side < VV_SIDE_COUNT; side++) {
    for (const vv_saved_run *run = self->runs; run < self->runs + self->count; run++) {
      if (run->side != side) continue;
      vv_vec_push(&comparer->summaries,
                  (vv_summary){.run = {.path = vv_keep_string(comparer, run->name), .slowness = 1},
                               .side = side,
                               .wants_tree = counts[side]++ < VV_RUNS_WITH_PATHS,
                               .startup_ns = VV_NOT_KNOWN});
      load(self, vv_vec_last(&comparer->summaries), run->bytes);
    }
  }
  vv_compare_summaries(comparer);
  return true;
}

vv_comparison *vv_compare_saved(const vv_saved_run *runs, size_t count,
                                const vv_compare_options *options, vv_error *error) {
  loader self = {vv_comparer_new(options, error), runs, .count = count};
  if (!self.comparer) return NULL;
  bool is_compared = vv_guard(compare, &self, error);
  vv_vec_free(&self.names);
  if (is_compared) return &self.comparer->result;
  vv_comparison_free(&self.comparer->result);
  return NULL;
}
