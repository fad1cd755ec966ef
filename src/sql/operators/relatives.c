#include "sql/operators/relatives.h"

#include "sql/engine/index.h"
#include "sql/tables/tables.h"

#define SLICE_COLUMNS                                                                            \
  "id, ts, dur, track_id, category, name, depth, parent_id, arg_set_id, thread_ts, thread_dur, " \
  "thread_instruction_count, thread_instruction_delta"

// The slices in an order that puts the descendants of each right after it.
typedef struct {
  uint32_t *order;
  uint32_t *places, *sizes;  // by slice; a size counts the slice itself
  uint32_t *free_places;
} family_tree;

static void build_tree(vv_trace *trace, void *derived) {
  family_tree *tree = derived;
  const uint32_t *parents = trace->slices.parent, count = trace->slices.count;
  tree->order = vv_pages_alloc(count, sizeof *tree->order);
  tree->places = vv_pages_alloc(count, sizeof *tree->places);
  tree->sizes = vv_pages_alloc(count, sizeof *tree->sizes);
  tree->free_places = vv_pages_alloc(count, sizeof *tree->free_places);
  for (uint32_t slice = count; slice-- > 0;) {
    tree->sizes[slice]++;
    if (parents[slice] != VV_NONE) tree->sizes[parents[slice]] += tree->sizes[slice];
  }
  for (uint32_t slice = 0, free_root_place = 0; slice < count; slice++) {
    uint32_t *next =
        parents[slice] == VV_NONE ? &free_root_place : &tree->free_places[parents[slice]];
    tree->order[*next] = slice;
    tree->places[slice] = *next;
    tree->free_places[slice] = *next + 1;
    *next += tree->sizes[slice];
  }
  vv_pages_free(tree->free_places);
  tree->free_places = NULL;
}

static void release_tree(void *derived) {
  family_tree *tree = derived;
  vv_pages_free(tree->order);
  vv_pages_free(tree->places);
  vv_pages_free(tree->sizes);
  vv_pages_free(tree->free_places);
}

// They rise, as a slice takes no more children once its next sibling has begun.
static vv_span descendants_of(vv_trace *trace, uint32_t slice) {
  static const vv_derivation TREE = {sizeof(family_tree), build_tree, release_tree};
  const family_tree *tree = vv_trace_derive(trace, &TREE);
  return (vv_span){tree->order, tree->places[slice] + 1, tree->places[slice] + tree->sizes[slice]};
}

static vv_span descendants(vv_table *table, uint32_t slice,
                           __attribute__((unused)) vv_row_list *list) {
  return descendants_of(table->trace, slice);
}

// The root comes first.
static vv_span ancestors(vv_table *table, uint32_t slice, vv_row_list *list) {
  const vv_slices *slices = &table->trace->slices;
  uint32_t end = slices->depth[slice], begin = end;
  vv_row_list_reserve(list, end);
  while (begin && (slice = slices->parent[slice]) != VV_NONE) list->rows[--begin] = slice;
  return (vv_span){list->rows, begin, end};
}

// The ways on from a slice that a search has reached.
enum { INCOMING = 1, OUTGOING = 2, ANCESTORS = 4, DESCENDANTS = 8 };

typedef struct {
  uint32_t slice;
  unsigned ways;
} visit;

// Goes breadth first.
typedef struct {
  vv_table *flows;
  uint32_t start;
  unsigned ways;
  vv_map reached;
  VV_VEC(visit) visits;
  vv_row_list lineage, *found;
} flow_search;

static void reach(flow_search *search, uint32_t slice, unsigned ways) {
  uint32_t *mark = vv_map_at(&search->reached, slice);
  if (*mark != VV_NONE) return;
  *mark = 0;
  vv_vec_push(&search->visits, (visit){slice, ways & search->ways});
}

static unsigned end_column(const vv_table *flows, unsigned way) {
  return (unsigned)(vv_table_column(flows, way == OUTGOING ? "slice_out" : "slice_in") -
                    flows->columns);
}

static void follow(flow_search *search, uint32_t slice, unsigned way) {
  vv_row_list *found = search->found;
  vv_span rows = vv_index_find(search->flows, end_column(search->flows, way), slice);
  size_t needed = (size_t)found->count + vv_span_count(rows);
  if (needed > found->capacity) vv_row_list_reserve(found, 2 * needed);
  for (; rows.begin < rows.end; rows.begin++) {
    uint32_t row = found->rows[found->count++] = vv_span_at(rows, rows.begin);
    const vv_flow *flow = &search->flows->trace->flows.items[row];
    reach(search, way == OUTGOING ? flow->slice_in : flow->slice_out,
          way | ANCESTORS | DESCENDANTS);
  }
}

static void reach_relatives(flow_search *search, visit from) {
  vv_trace *trace = search->flows->trace;
  vv_span relatives = {0};
  if (from.ways & DESCENDANTS) relatives = descendants_of(trace, from.slice);
  if (from.ways & ANCESTORS) relatives = ancestors(search->flows, from.slice, &search->lineage);
  for (; relatives.begin < relatives.end; relatives.begin++) {
    reach(search, vv_span_at(relatives, relatives.begin), INCOMING | OUTGOING);
  }
}

static bool search_flows(void *context, __attribute__((unused)) vv_error *error) {
  flow_search *search = context;
  for (unsigned way = INCOMING; way <= OUTGOING; way++) {
    unsigned column = end_column(search->flows, way);
    if (!search->flows->studies[column].index.ready) {
      vv_index_build(search->flows, column, search->found);
    }
  }
  search->found->count = 0;
  reach(search, search->start, search->ways);
  for (size_t i = 0; i < search->visits.count && !search->flows->catalog->is_interrupted; i++) {
    visit next = search->visits.items[i];
    reach_relatives(search, next);
    if (next.ways & INCOMING) follow(search, next.slice, INCOMING);
    if (next.ways & OUTGOING) follow(search, next.slice, OUTGOING);
  }
  return true;
}

static vv_span find_flows(vv_table *table, uint32_t slice, unsigned ways, vv_row_list *list) {
  flow_search search = {.flows = table, .start = slice, .ways = ways, .found = list};
  vv_error error;
  bool succeeded = vv_guard(search_flows, &search, &error);
  vv_map_free(&search.reached);
  vv_vec_free(&search.visits);
  vv_row_list_free(&search.lineage);
  if (!succeeded) vv_out_of_memory();
  return (vv_span){list->rows, 0, list->count};
}

static vv_span connected_flows(vv_table *table, uint32_t slice, vv_row_list *list) {
  return find_flows(table, slice, INCOMING | OUTGOING, list);
}

static vv_span following_flows(vv_table *table, uint32_t slice, vv_row_list *list) {
  return find_flows(table, slice, OUTGOING | DESCENDANTS, list);
}

static vv_span preceding_flows(vv_table *table, uint32_t slice, vv_row_list *list) {
  return find_flows(table, slice, INCOMING | ANCESTORS, list);
}

static void ancestor_slice(vv_table *table) {
  vv_table_extend(table, "slice", SLICE_COLUMNS);
  table->rows_for = ancestors;
}

static void descendant_slice(vv_table *table) {
  vv_table_extend(table, "slice", SLICE_COLUMNS);
  table->rows_for = descendants;
}

static void directly_connected_flow(vv_table *table) {
  vv_table_extend(table, "flow", "id, slice_out, slice_in, trace_id, arg_set_id");
  table->is_unordered = true;
  table->rows_for = connected_flows;
}

static void following_flow(vv_table *table) {
  directly_connected_flow(table);
  table->rows_for = following_flows;
}

static void preceding_flow(vv_table *table) {
  directly_connected_flow(table);
  table->rows_for = preceding_flows;
}

const vv_table_kind VV_RELATIVE_TABLES[] = {
    {"ancestor_slice", ancestor_slice, false},
    {"descendant_slice", descendant_slice, false},
    {"directly_connected_flow", directly_connected_flow, false},
    {"following_flow", following_flow, false},
    {"preceding_flow", preceding_flow, false},
    {0},
};
