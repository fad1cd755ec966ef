// The call path on which each method changed most.
#include <math.h>

#include "analysis/analyzer.h"
#include "compare/typical_calls.h"

typedef struct {
  vv_comparer *comparer;
  vv_call_tree tree;
  double *own_changes;  // by node
  uint32_t *best;       // by the tree's name: the node with it that changed most, or 0
} builder;

static double wall_change(const vv_call_node *node) {
  return (double)node->sides[VV_TEST].wall_ns - (double)node->sides[VV_BASE].wall_ns;
}

// Its waits are children, so wall time counts too; and of unchanged paths, the longest wins.
static double size_of_change(const builder *self, uint32_t place) {
  const vv_call_node *node = &self->tree.nodes.items[place];
  return fabs(self->own_changes[place]) + fabs(wall_change(node)) / 2 +
         (double)node->sides[VV_TEST].wall_ns / 1000;
}

// Only the methods that a report lists get one, as deep stacks would make this quadratic.
static bool wants_path(const vv_difference *method) {
  return method->trend != VV_UNCHANGED || method->over_budget || method->is_new ||
         method->is_vanished;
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
    vv_text name = vv_strings_text(&self->tree.names, nodes[at].name);
    method->path.items[--depth] =
        vv_compared_name(self->comparer, vv_strings_intern(&self->comparer->strings, name));
  }
}

static void build(void *scratch) {
  builder *self = scratch;
  vv_call_tree *tree = &self->tree;
  vv_find_typical_calls(self->comparer, tree);
  if (!tree->nodes.count) return;
  self->own_changes = vv_alloc(tree->nodes.count, sizeof *self->own_changes);
  self->best = vv_alloc((size_t)tree->names.count + 1, sizeof *self->best);
  for (uint32_t place = (uint32_t)tree->nodes.count - 1; place; place--) {
    const vv_call_node *node = &tree->nodes.items[place];
    self->own_changes[place] += wall_change(node);
    self->own_changes[node->parent] -= wall_change(node);
    uint32_t *best = &self->best[node->name];
    if (node->kind != VV_NODE_CALL) continue;
    if (!*best || size_of_change(self, place) >= size_of_change(self, *best)) *best = place;
  }
  VV_EACH (method, &self->comparer->result.methods) {
    uint32_t best = self->best[vv_strings_find(&tree->names, vv_pooled_text(method->name))];
    if (best && !method->path.items && wants_path(method)) give_path(self, method, best);
  }
}

static void release(void *scratch) {
  builder *self = scratch;
  vv_call_tree_free(&self->tree);
  free(self->own_changes);
  free(self->best);
}

void vv_trace_paths(vv_comparer *self) {
  vv_with_scratch(&(builder){.comparer = self}, build, release);
}
