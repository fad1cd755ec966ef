#include "compare/typical_calls.h"

#include "analysis/analyzer.h"

enum { WALL, CPU, UNSEEN, CALLS, FIGURES };

// A path's own figures in each run, without those of its children.
typedef struct {
  double runs[FIGURES][VV_RUNS_WITH_PATHS];
} path_samples;

typedef struct {
  const vv_comparer *comparer;
  vv_call_tree *tree;
  VV_VEC(path_samples) samples;  // by node of the tree, for the side in hand
  VV_VEC(uint32_t) places;       // by node of the run in hand
} builder;

static void add_times(path_samples *samples, size_t run, const vv_call_weight *weight, int sign) {
  samples->runs[WALL][run] += sign * (double)weight->wall_ns;
  samples->runs[CPU][run] += sign * (double)weight->cpu_ns;
  samples->runs[UNSEEN][run] += sign * (double)weight->unseen_ns;
}

static void add_run(builder *self, const vv_call_tree *from, size_t run) {
  vv_call_tree *tree = self->tree;
  self->places.count = 0;
  VV_EACH (node, &from->nodes) {
    uint32_t parent = node->parent == VV_NONE ? VV_NONE : self->places.items[node->parent];
    uint32_t place = vv_call_tree_node_like(tree, parent, from, node);
    vv_vec_push(&self->places, place);
    path_samples *samples = vv_vec_ensure(&self->samples, place);
    samples->runs[CALLS][run] = (double)node->sides[0].calls;
    add_times(samples, run, &node->sides[0], 1);
    if (parent != VV_NONE) add_times(&self->samples.items[parent], run, &node->sides[0], -1);
  }
  tree->pruned_paths = VV_MAX(tree->pruned_paths, from->pruned_paths);
  tree->has_scheduling |= from->has_scheduling;
  tree->has_thread_clock |= from->has_thread_clock;
}

static int64_t typical(path_samples *samples, int figure, size_t runs) {
  double median = vv_median(samples->runs[figure], runs);
  return (int64_t)VV_MIN(VV_MAX(median, 0), (double)VV_MAX_TIME);
}

static void weigh_side(builder *self, vv_side side, size_t runs) {
  vv_call_node *nodes = self->tree->nodes.items;
  for (size_t place = self->samples.count; place--;) {
    path_samples *samples = &self->samples.items[place];
    vv_call_weight own = {.wall_ns = typical(samples, WALL, runs),
                          .cpu_ns = typical(samples, CPU, runs),
                          .unseen_ns = typical(samples, UNSEEN, runs)};
    vv_call_weight *weight = &nodes[place].sides[side];
    vv_call_weight_add(weight, &own);
    if (place) vv_call_weight_add(&nodes[nodes[place].parent].sides[side], weight);
    weight->calls = typical(samples, CALLS, runs);
  }
  self->tree->runs[side] = 1;
}

static void build(void *scratch) {
  builder *self = scratch;
  for (vv_side side = 0; side < VV_SIDE_COUNT; side++) {
    size_t runs = 0;
    vv_vec_free(&self->samples);
    VV_EACH (summary, &self->comparer->used) {
      const vv_call_tree *from = &(*summary)->tree;
      if ((*summary)->side == side && from->nodes.count) add_run(self, from, runs++);
    }
    if (!runs) {
      vv_call_tree_free(self->tree);
      return;
    }
    weigh_side(self, side, runs);
  }
}

static void release(void *scratch) {
  builder *self = scratch;
  vv_vec_free(&self->samples);
  vv_vec_free(&self->places);
}

void vv_find_typical_calls(const vv_comparer *comparer, vv_call_tree *tree) {
  vv_with_scratch(&(builder){.comparer = comparer, .tree = tree}, build, release);
}
