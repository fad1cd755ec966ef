// Folded stacks, as flamegraph.pl, inferno and speedscope read them: "process;thread;a;b 1500".
#include "analysis/analyzer.h"
#include "analysis/call_tree.h"
#include "base/digits.h"
#include "base/unicode.h"

typedef struct {
  const vv_analysis *analysis;
  vv_time_kind kind;
  FILE *stream;
  vv_call_tree tree;
  int64_t *self_times;
  size_t *name_ends;  // by name: where it ends in `names`, and so where the next begins
  vv_buffer names, line;
  VV_VEC(vv_string) path;
} folder;

// Readers would take a number after a last space for a count of its own.
static void join_final_number(vv_buffer *out, size_t start) {
  size_t at = out->count;
  while (at > start && (vv_is_digit(out->items[at - 1]) || out->items[at - 1] == '.')) at--;
  if (at > start && out->items[at - 1] == ' ') out->items[at - 1] = '_';
}

static void append_frame(vv_buffer *out, vv_text name) {
  size_t start = out->count;
  // To some readers it would begin a comment.
  if (vv_text_consume(&name, "#")) vv_buffer_append(out, vv_text_of("\\x23"));
  while (name.data) {
    vv_append_printable(out, vv_text_split(&name, ';'));
    if (name.data) vv_buffer_append(out, vv_text_of("\\x3b"));
  }
  join_final_number(out, start);
}

static void escape_names(folder *self) {
  self->name_ends = vv_alloc(self->tree.names.count, sizeof *self->name_ends);
  for (vv_string name = 1; name < self->tree.names.count; name++) {
    append_frame(&self->names, vv_strings_text(&self->tree.names, name));
    vv_vec_push(&self->names, ';');
    self->name_ends[name] = self->names.count;
  }
}

static void find_self_times(folder *self) {
  self->self_times = vv_alloc(self->tree.nodes.count, sizeof *self->self_times);
  for (size_t number = 1; number < self->tree.nodes.count; number++) {
    const vv_call_node *node = &self->tree.nodes.items[number];
    int64_t time = self->kind == VV_CPU_TIME ? node->sides[0].cpu_ns : node->sides[0].wall_ns;
    int64_t *parent = &self->self_times[node->parent];
    self->self_times[number] = time;
    *parent -= VV_MIN(time, *parent);
  }
}

static void write_line(folder *self, uint32_t leaf) {
  const vv_call_node *nodes = self->tree.nodes.items;
  for (uint32_t at = leaf; at; at = nodes[at].parent) vv_vec_push(&self->path, nodes[at].name);
  self->line.count = 0;
  while (self->path.count) {
    vv_string name = self->path.items[--self->path.count];
    size_t start = self->name_ends[name - 1], end = self->name_ends[name];
    vv_buffer_append(&self->line, (vv_text){self->names.items + start, end - start});
  }
  *vv_vec_last(&self->line) = ' ';
  vv_buffer_append_int(&self->line, self->self_times[leaf]);
  vv_vec_push(&self->line, '\n');
  fwrite(self->line.items, 1, self->line.count, self->stream);
}

static bool fold(void *context, __attribute__((unused)) vv_error *error) {
  folder *self = context;
  const vv_call_scope scope = vv_scope_of_analysis(self->analysis);
  vv_call_tree_add_trace(&self->tree, vv_analyzed_trace(self->analysis), &scope);
  escape_names(self);
  find_self_times(self);
  for (uint32_t node = 1; node < self->tree.nodes.count && !ferror(self->stream); node++) {
    if (self->self_times[node]) write_line(self, node);
  }
  return true;
}

vv_folding vv_analysis_write_folded(const vv_analysis *analysis, vv_time_kind kind, FILE *stream,
                                    vv_error *error) {
  folder self = {.analysis = analysis, .kind = kind, .stream = stream};
  bool finished = vv_guard(fold, &self, error);
  vv_folding result = !self.line.count ? VV_FOLDED_NOTHING
                      : kind == VV_CPU_TIME && self.tree.nodes.items->sides[0].unseen_ns
                          ? VV_FOLDED_PART
                          : VV_FOLDED_ALL;
  vv_call_tree_free(&self.tree);
  free(self.self_times);
  free(self.name_ends);
  vv_vec_free(&self.names);
  vv_vec_free(&self.line);
  vv_vec_free(&self.path);
  return finished ? result : VV_FOLDING_FAILED;
}
