// The call paths of a typical run on each side, and the one on which each method changed most.
#include <math.h>

#include "analysis/analyzer.h"
#include "compare/comparer.h"

typedef struct {
  int64_t self_ns[VV_SIDE_COUNT][VV_RUNS_WITH_PATHS];
} path_samples;

typedef struct {
  vv_comparer *comparer;
  vv_call_tree tree;  // gives the paths their numbers; its names are the comparer's
  VV_VEC(path_samples) samples;
  VV_VEC(uint32_t) places;  // by node of the run in hand
  VV_VEC(uint32_t) best;    // by name: the path with it that changed most, or 0
  size_t runs[VV_SIDE_COUNT];
} builder;

static void add_run(builder *self, const vv_summary *summary) {
  const vv_call_tree *from = &summary->tree;
  size_t run = self->runs[summary->side]++;
  self->places.count = 0;
  VV_EACH (node, &from->nodes) {
    vv_text text = vv_strings_text(&from->names, node->name);
    if (!text.data) text = vv_text_of(node->kind == VV_NODE_ROOT ? "all" : "(other)");
    vv_string name = vv_strings_intern(&self->comparer->strings, text);
    uint32_t parent = node->parent == VV_NONE ? VV_NONE : self->places.items[node->parent];
    uint32_t place = vv_call_tree_node(&self->tree, parent, name, node->kind);
    vv_vec_push(&self->places, place);
    vv_vec_ensure(&self->samples, place)->self_ns[summary->side][run] += node->sides[0].wall_ns;
    if (parent != VV_NONE) {
      self->samples.items[parent].self_ns[summary->side][run] -= node->sides[0].wall_ns;
    }
  }
}

static int64_t typical(const int64_t *samples, size_t count) {
  double values[VV_RUNS_WITH_PATHS];
  for (size_t run = 0; run < count; run++) {
    values[run] = (double)VV_MIN(VV_MAX(samples[run], 0), VV_MAX_TIME);
  }
  return count ? (int64_t)vv_median(values, count) : 0;
}

// Medians do not add up, so wall times are sums of typical self times.
static void publish(builder *self) {
  vv_comparer *comparer = self->comparer;
  size_t count = comparer->result.paths.count = comparer->result.paths.total =
      self->tree.nodes.count;
  vv_path_change *paths = VV_NEW(comparer, comparer->result.paths.items, count);
  while (count--) {
    const vv_call_node *node = &self->tree.nodes.items[count];
    vv_path_change *path = &paths[count];
    path->name = vv_compared_name(comparer, node->name);
    path->parent = node->parent;
    for (vv_side side = 0; side < VV_SIDE_COUNT; side++) {
      path->self_ns[side] = typical(self->samples.items[count].self_ns[side], self->runs[side]);
      vv_add_time(&path->wall_ns[side], path->self_ns[side]);
      if (count) vv_add_time(&paths[path->parent].wall_ns[side], path->wall_ns[side]);
    }
  }
}

static double size_of_change(const vv_path_change *path) {
  double base = (double)path->wall_ns[VV_BASE], test = (double)path->wall_ns[VV_TEST];
  double own = (double)path->self_ns[VV_TEST] - (double)path->self_ns[VV_BASE];
  return fabs(own) + fabs(test - base) / 2 + (base + test) / 1000;
}

static void give_path(builder *self, vv_difference *method, uint32_t place) {
  const vv_call_node *nodes = self->tree.nodes.items;
  size_t depth = 0;
  for (uint32_t at = nodes[place].parent; nodes[at].kind == VV_NODE_CALL; at = nodes[at].parent) {
    depth++;
  }
  VV_NEW(self->comparer, method->path.items, depth);
  method->path.count = method->path.total = depth;
  for (uint32_t at = nodes[place].parent; depth; at = nodes[at].parent) {
    method->path.items[--depth] = vv_compared_name(self->comparer, nodes[at].name);
  }
}

static void build(void *scratch) {
  builder *self = scratch;
  vv_comparer *comparer = self->comparer;
  VV_EACH (summary, &comparer->used) {
    if ((*summary)->tree.nodes.count) add_run(self, *summary);
  }
  if (!self->runs[VV_BASE] || !self->runs[VV_TEST]) return;
  publish(self);
  const vv_path_change *paths = comparer->result.paths.items;
  (void)vv_vec_ensure(&self->best, comparer->strings.count);
  for (uint32_t place = 0; place < self->tree.nodes.count; place++) {
    const vv_call_node *node = &self->tree.nodes.items[place];
    uint32_t *best = &self->best.items[node->name];
    if (node->kind != VV_NODE_CALL) continue;
    if (!*best || size_of_change(&paths[place]) > size_of_change(&paths[*best])) *best = place;
  }
  VV_EACH (method, &comparer->result.methods) {
    uint32_t best =
        self->best.items[vv_strings_find(&comparer->strings, vv_pooled_text(method->name))];
    if (best) give_path(self, method, best);
  }
}

static void release(void *scratch) {
  builder *self = scratch;
  vv_call_tree_free(&self->tree);
  vv_vec_free(&self->samples);
  vv_vec_free(&self->places);
  vv_vec_free(&self->best);
}

void vv_trace_paths(vv_comparer *self) {
  vv_with_scratch(&(builder){.comparer = self}, build, release);
}
