#include "analysis/call_tree.h"

#include "analysis/analyzer.h"

uint32_t vv_call_tree_node(vv_call_tree *tree, uint32_t parent, vv_string name, vv_node_kind kind) {
  uint32_t node = vv_keyset_add(&tree->paths, (vv_key){parent, name, kind});
  if (node == tree->nodes.count) {
    vv_vec_push(&tree->nodes, (vv_call_node){.parent = parent, .name = name, .kind = kind});
  }
  return node;
}

uint32_t vv_call_tree_node_like(vv_call_tree *tree, uint32_t parent, const vv_call_tree *from,
                                const vv_call_node *model) {
  vv_string name = vv_strings_intern(&tree->names, vv_strings_text(&from->names, model->name));
  uint32_t node = vv_call_tree_node(tree, parent, name, model->kind);
  tree->nodes.items[node].is_main |= model->is_main;
  return node;
}

void vv_call_weight_add(vv_call_weight *sum, const vv_call_weight *weight) {
  vv_add_time(&sum->wall_ns, weight->wall_ns);
  vv_add_time(&sum->cpu_ns, weight->cpu_ns);
  vv_add_time(&sum->unseen_ns, weight->unseen_ns);
  sum->calls += weight->calls;
}

void vv_call_tree_free(vv_call_tree *tree) {
  vv_vec_free(&tree->nodes);
  vv_strings_free(&tree->names);
  vv_keyset_free(&tree->paths);
  *tree = (vv_call_tree){0};
}

typedef struct {
  float share;
  uint32_t node;
} ranked_node;

typedef struct {
  vv_call_tree *into;
  const vv_call_tree *from;
  size_t most_paths;
  uint32_t *places;  // by node of `from`: its node in `into`, or VV_NONE if it is dropped
  VV_VEC(ranked_node) ranking;
} copier;

static float share_of(int64_t part, int64_t whole) {
  return whole ? (float)part / (float)whole : 0;
}

static float largest_share(const vv_call_node *node, const vv_call_node *root) {
  float largest = 0;
  for (unsigned side = 0; side < VV_TREE_SIDES; side++) {
    float wall = share_of(node->sides[side].wall_ns, root->sides[side].wall_ns);
    float cpu = share_of(node->sides[side].cpu_ns, root->sides[side].cpu_ns);
    largest = VV_MAX(largest, VV_MAX(wall, cpu));
  }
  return largest;
}

// A parent weighs at least as much as its child and wins a tie, so what is kept is a tree.
static int compare_ranks(const void *left, const void *right, __attribute__((unused)) void *none) {
  const ranked_node *a = left, *b = right;
  return a->share != b->share ? VV_COMPARE(b->share, a->share) : VV_COMPARE(a->node, b->node);
}

static void drop_lightest(copier *self) {
  const vv_call_node *nodes = self->from->nodes.items;
  for (uint32_t node = 1; node < self->from->nodes.count; node++) {
    if (nodes[node].kind == VV_NODE_PRUNED) continue;
    self->places[node] = VV_NONE;
    vv_vec_push(&self->ranking, (ranked_node){largest_share(&nodes[node], nodes), node});
  }
  size_t kept = VV_MIN(self->most_paths, self->ranking.count);
  vv_sort_top(self->ranking.items, self->ranking.count, sizeof(ranked_node), kept, compare_ranks,
              NULL);
  for (size_t i = 0; i < kept; i++) self->places[self->ranking.items[i].node] = 0;
  self->into->pruned_paths += (int64_t)(self->ranking.count - kept);
}

static void copy_node(copier *self, uint32_t number) {
  const vv_call_node *node = &self->from->nodes.items[number];
  vv_call_tree *into = self->into;
  uint32_t parent = number ? self->places[node->parent] : VV_NONE, place;
  if (number && parent == VV_NONE) {
    self->places[number] = VV_NONE;
    return;
  }
  if (self->places[number] == VV_NONE) {
    place = vv_call_tree_node(into, parent, 0, VV_NODE_PRUNED);
  } else {
    place = self->places[number] = vv_call_tree_node_like(into, parent, self->from, node);
  }
  for (unsigned side = 0; side < VV_TREE_SIDES; side++) {
    vv_call_weight_add(&into->nodes.items[place].sides[side], &node->sides[side]);
  }
}

static void copy(void *scratch) {
  copier *self = scratch;
  const vv_call_tree *from = self->from;
  self->places = vv_alloc(from->nodes.count, sizeof *self->places);
  if (from->nodes.count > self->most_paths) drop_lightest(self);
  for (uint32_t node = 0; node < from->nodes.count; node++) copy_node(self, node);
  for (unsigned side = 0; side < VV_TREE_SIDES; side++) self->into->runs[side] += from->runs[side];
  self->into->pruned_paths += from->pruned_paths;
  self->into->has_scheduling |= from->has_scheduling;
  self->into->has_thread_clock |= from->has_thread_clock;
}

static void release_copier(void *scratch) {
  copier *self = scratch;
  free(self->places);
  vv_vec_free(&self->ranking);
}

void vv_call_tree_copy_heaviest(vv_call_tree *into, const vv_call_tree *from, size_t most_paths) {
  copier self = {.into = into, .from = from, .most_paths = most_paths};
  vv_with_scratch(&self, copy, release_copier);
}

typedef struct {
  vv_call_tree *tree, whole;
  size_t most_paths;
} pruner;

static void prune(void *scratch) {
  pruner *self = scratch;
  vv_call_tree_copy_heaviest(self->tree, &self->whole, self->most_paths);
}

static void release_pruner(void *scratch) { vv_call_tree_free(&((pruner *)scratch)->whole); }

void vv_call_tree_prune(vv_call_tree *tree, size_t most_paths) {
  if (tree->nodes.count <= most_paths) return;
  pruner self = {tree, *tree, most_paths};
  *tree = (vv_call_tree){0};
  vv_with_scratch(&self, prune, release_pruner);
}
