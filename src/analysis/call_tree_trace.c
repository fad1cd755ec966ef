// Adds a trace's slices to a call tree, a track at a time. A large trace is walked twice: first to
// weigh its paths in a sketch, and then to add the heavy ones.
#include <inttypes.h>

#include "analysis/analyzer.h"
#include "analysis/call_tree.h"
#include "analysis/cpu_time.h"
#include "analysis/frames.h"
#include "analysis/path_sketch.h"

// A sketch is worth making for so many times the paths that are wanted. It passes twice those,
// since some paths pass only for sharing a cell.
enum { SKETCH_FROM = 4, SKETCH_MARGIN = 2 };

typedef struct {
  uint32_t slice, node;  // while it is weighing, a call has no node
  uint64_t path_hash;
  int64_t to;  // what is inside it is clipped to this
  vv_call_weight own, children;
} open_call;

typedef struct {
  vv_call_tree *tree;
  vv_trace *trace;
  vv_call_scope scope;
  const vv_cpu_index *cpu;
  vv_string *names;         // by the trace's string: the tree's, once it has one
  VV_VEC(open_call) stack;  // from the root, through the process and the thread
  vv_buffer label;
  vv_path_sketch sketch;  // without cells, every path is added
  bool is_weighing;
  // By the trace's string, in order of first use: unlike its own number, the same in every run.
  uint32_t *name_numbers, name_count;
} adder;

static void enter_owner(adder *self, vv_node_kind kind) {
  vv_text label = kind == VV_NODE_ROOT ? (vv_text){0} : vv_buffer_text(&self->label);
  uint32_t parent = self->stack.count ? vv_vec_last(&self->stack)->node : VV_NONE;
  vv_string name = vv_strings_intern(&self->tree->names, label);
  uint32_t node = vv_call_tree_node(self->tree, parent, name, kind);
  vv_vec_push(&self->stack,
              (open_call){VV_NONE, node, vv_hash_pair(node, 0), .to = self->scope.window.to});
  self->label.count = 0;
}

static void label_with_id(vv_buffer *label, const char *name, const char *noun, int64_t id) {
  vv_buffer_append(label, name ? vv_pooled_text(name) : vv_text_of(noun));
  if (id != VV_NOT_KNOWN) vv_buffer_printf(label, " (%" PRId64 ")", id);
}

static void label_without_digits(vv_buffer *label, vv_text name) {
  for (size_t at = 0; at < name.size; at++) {
    bool is_digit = vv_is_digit(name.data[at]);
    if (is_digit && at && vv_is_digit(name.data[at - 1])) continue;
    vv_vec_push(label, is_digit ? 'N' : name.data[at]);
  }
}

static void enter_thread(adder *self, uint32_t track) {
  vv_actor actor = vv_track_actor(self->trace, track);
  const vv_track *row = &self->trace->tracks.items[track];
  bool is_thread = row->utid != VV_NONE;
  const char *name = is_thread ? actor.thread : vv_trace_text(self->trace, row->name).data;
  const char *noun = actor.is_main ? "main" : is_thread ? "thread" : "track";
  enter_owner(self, VV_NODE_ROOT);
  if (self->scope.keeps_ids) {
    label_with_id(&self->label, actor.process_label, "process", actor.pid);
    enter_owner(self, VV_NODE_PROCESS);
    label_with_id(&self->label, name, noun, actor.tid);
  } else {
    bool goes_by_name = name && !actor.is_main;
    label_without_digits(&self->label, goes_by_name ? vv_pooled_text(name) : vv_text_of(noun));
  }
  enter_owner(self, VV_NODE_THREAD);
  self->tree->nodes.items[vv_vec_last(&self->stack)->node].is_main |= actor.is_main;
}

static int64_t seen_time(const vv_call_weight *weight) {
  return weight->wall_ns - weight->unseen_ns;
}

static void leave(adder *self) {
  const open_call *call = &self->stack.items[--self->stack.count];
  const vv_call_weight *own = &call->own, *children = &call->children;
  vv_call_weight weight = {VV_MAX(own->wall_ns, children->wall_ns),
                           VV_MAX(own->cpu_ns, children->cpu_ns), own->calls, 0};
  weight.unseen_ns = weight.wall_ns - VV_MAX(seen_time(own), seen_time(children));
  if (self->is_weighing) {
    vv_path_cell *cell = vv_path_cell_of(&self->sketch, call->path_hash);
    cell->wall += (float)weight.wall_ns;
    cell->cpu += (float)weight.cpu_ns;
  } else {
    vv_call_weight_add(&self->tree->nodes.items[call->node].sides[self->scope.side], &weight);
  }
  if (self->stack.count) vv_call_weight_add(&vv_vec_last(&self->stack)->children, &weight);
}

static vv_text label_of(const adder *self, vv_string name) {
  vv_text text = vv_trace_text(self->trace, name);
  return text.size ? text : vv_text_of("(unnamed)");
}

// The events' own clock serves only where there is no scheduling data, so the two never mix.
static vv_cpu_time cpu_time(adder *self, uint32_t slice, vv_cpu_cursor *cursor, vv_window part) {
  const vv_slices *slices = &self->trace->slices;
  vv_call_tree *tree = self->tree;
  int64_t dur = part.to - part.from;
  if (self->trace->sched.count && cursor->utid != VV_NONE) {
    vv_cpu_time time = vv_cpu_time_between(self->cpu, cursor, part.from, part.to);
    tree->has_scheduling |= time.unseen < dur;
    return time;
  }
  bool is_known = slices->clocks && slices->clocks[slice].dur >= 0 && dur == slices->dur[slice];
  tree->has_thread_clock |= is_known;
  return is_known ? (vv_cpu_time){.running = slices->clocks[slice].dur}
                  : (vv_cpu_time){.unseen = dur};
}

static uint64_t hash_path(adder *self, uint64_t callers_hash, vv_string name) {
  if (!self->name_numbers[name]) self->name_numbers[name] = ++self->name_count;
  uint64_t hash = vv_hash_pair(callers_hash, self->name_numbers[name]);
  __builtin_prefetch(vv_path_cell_of(&self->sketch, hash));
  return hash;
}

// A light path still adds to the node that another side has made for it.
static uint32_t node_for(adder *self, uint32_t parent, vv_string name, uint64_t path_hash) {
  vv_call_tree *tree = self->tree;
  vv_string *known = &self->names[name];
  if (!self->sketch.cells ||
      vv_is_heavy(&self->sketch, vv_path_cell_of(&self->sketch, path_hash))) {
    if (!*known) *known = vv_strings_intern(&tree->names, label_of(self, name));
    return vv_call_tree_node(tree, parent, *known, VV_NODE_CALL);
  }
  if (!*known) *known = vv_strings_find(&tree->names, label_of(self, name));
  uint32_t node = vv_keyset_find(&tree->paths, (vv_key){parent, *known, VV_NODE_CALL});
  return node != VV_NONE ? node : vv_call_tree_node(tree, parent, 0, VV_NODE_PRUNED);
}

static void enter_call(adder *self, uint32_t slice, vv_cpu_cursor *cursor) {
  const vv_slices *slices = &self->trace->slices;
  const open_call *parent = vv_vec_last(&self->stack);
  vv_window part = {VV_MAX(slices->ts[slice], self->scope.window.from), parent->to};
  vv_call_weight own = {0};
  if (slices->dur[slice] != VV_UNFINISHED) {
    part.to = VV_MIN(part.to, slices->ts[slice] + slices->dur[slice]);
    own.calls = part.to >= part.from;
  }
  if (own.calls && part.to > part.from) {
    vv_cpu_time cpu = cpu_time(self, slice, cursor, part);
    own = (vv_call_weight){part.to - part.from, cpu.running, 1, cpu.unseen};
  }
  vv_string name = slices->name[slice];
  if (self->scope.method_names) name = self->scope.method_names[name];
  uint64_t path_hash = self->sketch.cells ? hash_path(self, parent->path_hash, name) : 0;
  uint32_t node = self->is_weighing ? VV_NONE : node_for(self, parent->node, name, path_hash);
  vv_vec_push(&self->stack, (open_call){slice, node, path_hash, part.to, .own = own});
}

static void add_track(adder *self, uint32_t track, vv_rows rows) {
  const vv_slices *slices = &self->trace->slices;
  vv_cpu_cursor cursor = {.utid = self->trace->tracks.items[track].utid};
  enter_thread(self, track);
  size_t owners = self->stack.count;
  for (uint32_t i = 0; i < rows.count; i++) {
    vv_look_ahead(slices, rows, i);
    uint32_t slice = rows.items[i], parent = slices->parent[slice];
    int64_t dur = slices->dur[slice];
    if (dur != VV_UNFINISHED && slices->ts[slice] + dur < self->scope.window.from) continue;
    while (self->stack.count > owners && vv_vec_last(&self->stack)->slice != parent) leave(self);
    // Otherwise its parent ended before the window.
    if (vv_vec_last(&self->stack)->slice != parent) continue;
    enter_call(self, slice, &cursor);
    uint32_t node = vv_vec_last(&self->stack)->node;
    if (node == VV_NONE || self->tree->nodes.items[node].kind != VV_NODE_PRUNED) continue;
    while (i + 1 < rows.count && slices->depth[rows.items[i + 1]] > slices->depth[slice]) i++;
  }
  while (self->stack.count) leave(self);
}

// Returns whether any had slices.
static bool add_tracks(adder *self, bool of_threads) {
  vv_trace *trace = self->trace;
  const bool *selected = self->scope.selected;
  bool found = false;
  for (uint32_t track = 0; track < trace->tracks.count; track++) {
    uint32_t upid = vv_track_upid(trace, track);
    if (selected && (upid == VV_NONE || !selected[upid])) continue;
    if ((trace->tracks.items[track].utid != VV_NONE) != of_threads) continue;
    vv_rows rows = vv_group(vv_slices_by_track(trace), track);
    if (!rows.count || vv_is_frame_timeline_track(trace, track)) continue;
    found = true;
    rows.count = vv_rows_before(rows, trace->slices.ts, self->scope.window.to);
    if (rows.count) add_track(self, track, rows);
  }
  return found;
}

static void walk(adder *self) {
  if (!add_tracks(self, true)) add_tracks(self, false);
}

static void weigh_paths(adder *self) {
  const vv_trace *trace = self->trace;
  self->name_numbers = vv_pages_alloc((size_t)trace->strings.count + 1, sizeof(uint32_t));
  vv_path_sketch_create(&self->sketch, trace->slices.count);
  self->is_weighing = true;
  walk(self);
  self->is_weighing = false;
  int64_t light =
      (int64_t)vv_path_sketch_set_bar(&self->sketch, SKETCH_MARGIN * self->scope.most_paths);
  // The sides may have the same paths.
  self->tree->pruned_paths = VV_MAX(self->tree->pruned_paths, light);
}

static void add(void *scratch) {
  adder *self = scratch;
  vv_window *window = &self->scope.window;
  if (!window->from && !window->to) *window = (vv_window){INT64_MIN, INT64_MAX};
  self->cpu = vv_trace_cpu_index(self->trace);
  self->names = vv_pages_alloc((size_t)self->trace->strings.count + 1, sizeof *self->names);
  vv_call_tree_node(self->tree, VV_NONE, 0, VV_NODE_ROOT);
  size_t wanted = self->scope.most_paths;
  if (wanted && self->trace->slices.count > SKETCH_FROM * wanted) weigh_paths(self);
  walk(self);
  self->tree->runs[self->scope.side]++;
}

static void release(void *scratch) {
  adder *self = scratch;
  vv_pages_free(self->names);
  vv_pages_free(self->name_numbers);
  vv_path_sketch_free(&self->sketch);
  vv_vec_free(&self->stack);
  vv_vec_free(&self->label);
}

void vv_call_tree_add_trace(vv_call_tree *tree, vv_trace *trace, const vv_call_scope *scope) {
  vv_with_scratch(&(adder){.tree = tree, .trace = trace, .scope = *scope}, add, release);
}

vv_call_scope vv_scope_of_analysis(const vv_analysis *analysis) {
  const vv_analyzer *analyzer = (const vv_analyzer *)analysis;
  return (vv_call_scope){analyzer->selected, analyzer->method_names, .keeps_ids = true};
}
