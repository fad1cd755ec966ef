// Calls merged by their path, in one run or two: what flame graphs draw.
#pragma once

#include "analysis/thread_slices.h"
#include "base/keyset.h"
#include "vivace/analyze.h"

// A tree weighs each path twice: the baseline and the test, or a trace and a part of it.
enum { VV_TREE_SIDES = 2 };

typedef enum {
  VV_NODE_ROOT,
  VV_NODE_PROCESS,
  VV_NODE_THREAD,
  VV_NODE_CALL,
  VV_NODE_PRUNED,  // stands for all the children of its parent that were dropped
} vv_node_kind;

// Times include those of the children, and are never less than their sum.
typedef struct {
  int64_t wall_ns, cpu_ns, calls;
  int64_t unseen_ns;  // the part of the wall time whose CPU time is not known
} vv_call_weight;

typedef struct {
  uint32_t parent;  // comes before its children; VV_NONE for node 0, the root
  vv_string name;   // in the tree's own pool
  vv_node_kind kind;
  bool is_main;  // of a thread
  vv_call_weight sides[VV_TREE_SIDES];
} vv_call_node;

// All zeros is an empty tree. It keeps nothing of the traces that were added to it.
typedef struct {
  VV_VEC(vv_call_node) nodes;
  vv_strings names;
  vv_keyset paths;
  int64_t runs[VV_TREE_SIDES];
  int64_t pruned_paths;                   // at least
  bool has_scheduling, has_thread_clock;  // where CPU time came from; with neither it is unknown
} vv_call_tree;

typedef struct {
  const bool *selected;           // by process; NULL for all
  const vv_string *method_names;  // by slice name; NULL for exact names
  vv_window window;               // slices are clipped to it; all zeros for the whole trace
  unsigned side;
  // Puts each process and thread in a node of its own. Otherwise there are no process nodes, and
  // threads go by their names without digits, so that those of different runs meet.
  bool keeps_ids;
  // Unless 0: the tree will be pruned to this many paths, so a large trace adds only those that
  // may be among them.
  size_t most_paths;
} vv_call_scope;

// Adds one run. Slices on threads count, or in a trace with none, those on other tracks. An
// unfinished slice weighs what the finished ones inside it do.
void vv_call_tree_add_trace(vv_call_tree *tree, vv_trace *trace, const vv_call_scope *scope);

// The whole trace, for the processes that an analysis covers and with its names and ids.
vv_call_scope vv_scope_of_analysis(const vv_analysis *analysis);

// Keeps the `most_paths` that have the largest share of any side's wall or CPU time. The weight of
// the others moves to VV_NODE_PRUNED nodes, so no total changes.
void vv_call_tree_prune(vv_call_tree *tree, size_t most_paths);

// The same, into an empty tree.
void vv_call_tree_copy_heaviest(vv_call_tree *into, const vv_call_tree *from, size_t most_paths);

void vv_call_tree_free(vv_call_tree *tree);

// The node with this parent, name and kind, which is added if it is new. The root comes first.
uint32_t vv_call_tree_node(vv_call_tree *tree, uint32_t parent, vv_string name, vv_node_kind kind);

// The same, with the name and kind of a node of another tree.
uint32_t vv_call_tree_node_like(vv_call_tree *tree, uint32_t parent, const vv_call_tree *from,
                                const vv_call_node *model);

void vv_call_weight_add(vv_call_weight *sum, const vv_call_weight *weight);
