#include "sql/engine/scan.h"

#include <inttypes.h>

#include "sql/engine/index.h"

// An index costs about as much as this many passes over the table, so it is built once lookups
// have spent that much without it. A binary search counts as so many rows.
enum { INDEX_PASSES = 2, SEARCH_WORK = 64 };

static unsigned column_of(const vv_scan *scan, const vv_filter *filter) {
  return (unsigned)(filter->column - scan->table->columns);
}

static bool is_one_key(const vv_filter *filter) {
  return vv_filter_is_interval(filter) && filter->lowest == filter->highest;
}

static bool has_index(vv_scan *scan, const vv_filter *filter) {
  vv_table *table = scan->table;
  vv_column_study *study = &table->studies[column_of(scan, filter)];
  if (!study->index.ready && study->unindexed_work >= INDEX_PASSES * (uint64_t)table->rows.end) {
    vv_index_build(table, column_of(scan, filter), &scan->list);
  }
  return study->index.ready;
}

static void drop_test(vv_scan *scan, unsigned test) {
  scan->tests[test] = scan->tests[--scan->test_count];
}

static vv_span rows_with_key(const vv_scan *scan, const vv_filter *filter, int64_t key) {
  const vv_table *table = scan->table;
  if (!vv_column_is_row_number(filter->column)) {
    return vv_index_find(table, column_of(scan, filter), key);
  }
  bool exists = (uint64_t)key < table->row_limit && vv_table_has(table, (uint32_t)key);
  return exists ? (vv_span){NULL, (uint32_t)key, (uint32_t)key + 1} : (vv_span){0};
}

// How many rows a lookup would leave, or VV_NONE if the test allows none.
static uint32_t lookup_size(vv_scan *scan, const vv_filter *filter) {
  if (!is_one_key(filter) && filter->kind != VV_FILTER_SET) return VV_NONE;
  if (!vv_column_is_row_number(filter->column) && !has_index(scan, filter)) return VV_NONE;
  if (is_one_key(filter)) return vv_span_count(rows_with_key(scan, filter, filter->lowest));
  uint32_t size = 0;
  VV_EACH (key, &filter->keys) size += vv_span_count(rows_with_key(scan, filter, *key));
  return size;
}

static vv_span look_up(vv_scan *scan, const vv_filter *filter, uint32_t size) {
  if (is_one_key(filter)) return rows_with_key(scan, filter, filter->lowest);
  vv_row_list *list = &scan->list;
  vv_row_list_reserve(list, size);
  list->count = 0;
  VV_EACH (key, &filter->keys) {
    vv_span rows = rows_with_key(scan, filter, *key);
    while (rows.begin < rows.end) list->rows[list->count++] = vv_span_at(rows, rows.begin++);
  }
  if (!vv_column_is_row_number(filter->column)) vv_row_list_sort(list, &VV_ROW_NUMBER, NULL, false);
  return (vv_span){list->rows, 0, list->count};
}

// Starts from the test that leaves the fewest rows. Returns the lasting list that those are a part
// of, which is empty if there is none.
static vv_span narrow_by_key(vv_scan *scan) {
  unsigned best = 0;
  uint32_t best_size = VV_NONE;
  for (unsigned i = 0; i < scan->test_count; i++) {
    uint32_t size = lookup_size(scan, scan->tests[i]);
    if (size < best_size) best = i, best_size = size;
  }
  if (best_size == VV_NONE) return scan->rest;
  const vv_column_index *index = &scan->table->studies[column_of(scan, scan->tests[best])].index;
  scan->rest = look_up(scan, scan->tests[best], best_size);
  drop_test(scan, best);
  return scan->rest.list == index->rows ? (vv_span){index->rows, 0, index->count} : (vv_span){0};
}

static void narrow_by_search(vv_scan *scan) {
  for (unsigned i = scan->test_count; i-- > 0;) {
    const vv_filter *filter = scan->tests[i];
    unsigned column = column_of(scan, filter);
    if (!vv_filter_is_interval(filter) || !vv_column_rises(scan->table, column)) continue;
    scan->rest = vv_span_between(scan->rest, filter->column, filter->lowest, filter->highest);
    if (is_one_key(filter)) scan->table->studies[column].unindexed_work += SEARCH_WORK;
    drop_test(scan, i);
  }
}

static void count_unindexed_work(vv_scan *scan) {
  for (unsigned i = 0; i < scan->test_count; i++) {
    const vv_filter *filter = scan->tests[i];
    if (is_one_key(filter) || filter->kind == VV_FILTER_SET) {
      scan->table->studies[column_of(scan, filter)].unindexed_work += vv_span_count(scan->rest);
    }
  }
}

static vv_zones *zones_along(vv_column_study *study, vv_span whole) {
  VV_EACH (zones, &study->zones) {
    if ((*zones)->rows.list == whole.list) return *zones;
  }
  vv_vec_reserve(&study->zones, 1);
  vv_zones *zones = vv_alloc(1, sizeof *zones);
  zones->rows = whole;
  vv_vec_push(&study->zones, zones);
  return zones;
}

// Like an index, zones are built once scans have spent as much without them.
static void choose_zones(vv_scan *scan, vv_span whole) {
  if (!whole.end || vv_span_count(scan->rest) < 2 * VV_ZONE_SIZE) return;
  for (unsigned i = 0; i < scan->test_count && scan->zone_test_count < VV_MAX_ZONE_TESTS; i++) {
    const vv_filter *filter = scan->tests[i];
    if (!vv_filter_is_interval(filter) || is_one_key(filter)) continue;
    vv_zones *zones = zones_along(&scan->table->studies[column_of(scan, filter)], whole);
    if (zones->work < INDEX_PASSES * (uint64_t)whole.end) {
      zones->work += vv_span_count(scan->rest);
      continue;
    }
    if (!zones->level_count) vv_zones_build(zones, filter->column);
    scan->zone_tests[scan->zone_test_count++] =
        (vv_zone_test){zones, filter->lowest, filter->highest};
  }
}

// Two bounds on a column become one test. False if nothing can pass.
static bool add_test(vv_scan *scan, vv_filter *filter) {
  bool is_interval = vv_filter_is_interval(filter);
  for (unsigned i = 0; is_interval && i < scan->test_count; i++) {
    const vv_filter *other = scan->tests[i];
    if (other->column != filter->column || !vv_filter_is_interval(other)) continue;
    filter->lowest = VV_MAX(filter->lowest, other->lowest);
    filter->highest = VV_MIN(filter->highest, other->highest);
    drop_test(scan, i);
    break;
  }
  scan->tests[scan->test_count++] = filter;
  return !is_interval || filter->lowest <= filter->highest;
}

// Writes the rows that pass to `kept`, which may be where they lie, and returns their count.
static uint32_t keep_accepted(vv_scan *scan, vv_span rows, uint32_t *kept) {
  for (unsigned i = 0; i < scan->test_count; i++) {
    rows = (vv_span){kept, 0, vv_filter_keep(scan->tests[i], rows, kept)};
  }
  if (scan->test_count) return rows.end;
  for (uint32_t at = rows.begin; at < rows.end; at++) *kept++ = vv_span_at(rows, at);
  return vv_span_count(rows);
}

// Moves the candidates that pass from `rest` to `rows`, until there are `size`. Returns their
// count.
static uint32_t take_accepted(vv_scan *scan, uint32_t *rows, uint32_t size) {
  uint32_t count = 0;
  for (vv_span *rest = &scan->rest; count < size && vv_scan_has_candidate(scan, rest);) {
    uint32_t most = scan->zone_test_count ? VV_ZONE_SIZE - rest->begin % VV_ZONE_SIZE : UINT32_MAX;
    vv_span part = *rest;
    part.end = rest->begin += VV_MIN(VV_MIN(most, size - count), vv_span_count(part));
    count += keep_accepted(scan, part, rows + count);
  }
  return count;
}

vv_span vv_scan_take(vv_scan *scan, uint32_t *room, uint32_t size) {
  if (scan->test_count) return (vv_span){room, 0, take_accepted(scan, room, size)};
  vv_span taken = scan->rest;
  if (scan->prefetcher.cell_count) {
    taken.end = taken.begin + VV_MIN(size, vv_span_count(taken));
    vv_prefetch_all(&scan->prefetcher, taken);
  }
  scan->rest.begin = taken.end;
  return taken;
}

static void sort_rest(vv_scan *scan, const vv_plan *plan) {
  vv_row_list *list = &scan->list;
  // The candidates may be this same list, which is then large enough and is filtered in place.
  vv_row_list_reserve(list, vv_span_count(scan->rest));
  uint32_t count = list->count = take_accepted(scan, list->rows, list->capacity);
  for (unsigned i = plan->key_count; count > 1 && i-- > 0;) {
    unsigned column = plan->keys[i].column;
    bool is_text = scan->table->columns[column].type == VV_SQL_TEXT;
    vv_row_list_sort(list, &scan->table->columns[column],
                     is_text ? vv_column_ranks(scan->table, column) : NULL,
                     plan->keys[i].descending);
  }
  scan->rest = (vv_span){list->rows, 0, count};
  scan->test_count = scan->zone_test_count = 0;
}

// Adds a test that passes about the first hundredth of the result, and at least one row.
static void defer_most_rows(vv_scan *scan, const vv_plan *plan) {
  const vv_column *column = &scan->table->columns[plan->keys[0].column];
  bool descending = plan->keys[0].descending;
  bool is_overwritten = scan->rest.list && scan->rest.list == scan->list.rows;
  if (column->type == VV_SQL_TEXT || is_overwritten || scan->zone_test_count) return;
  uint32_t rows[VV_SAMPLE_SIZE], sampled = vv_span_sample(scan->rest, rows), count = 0;
  int64_t keys[VV_SAMPLE_SIZE];
  for (uint32_t i = 0; i < sampled; i++) {
    count += vv_scan_accepts(scan, rows[i]) && vv_column_read(column, rows[i], &keys[count]);
  }
  if (!count) return;
  qsort(keys, count, sizeof *keys, vv_compare_keys);
  scan->boundary = (vv_filter){.column = column,
                               .accepts_null = !descending,
                               .lowest = descending ? keys[count - 1 - count / 100] : INT64_MIN,
                               .highest = descending ? INT64_MAX : keys[count / 100]};
  scan->tests[scan->test_count++] = scan->tests[0];
  scan->tests[0] = &scan->boundary;
  scan->deferred = scan->rest;
  scan->deferred_test_count = scan->test_count;
  scan->plan = *plan;
}

static void choose_prefetches(vv_scan *scan, const vv_plan *plan) {
  if (vv_span_count(scan->rest) <= VV_PREFETCH_DISTANCE) return;
  const vv_table *table = scan->table;
  bool rows_are_apart = scan->rest.list && scan->rest.list != table->rows.list;
  for (unsigned i = 0; i < table->visible_count; i++) {
    if (!(plan->used_columns & vv_column_bit(i))) continue;
    if (rows_are_apart) vv_prefetch_cells(&scan->prefetcher, &table->columns[i]);
    // It takes too long to be done for rows that a test will refuse.
    if (!scan->test_count) vv_prefetch_values(&scan->prefetcher, table, &table->columns[i]);
  }
}

static void find_candidates(vv_scan *scan, const vv_plan *plan) {
  scan->rest = scan->table->rows;
  vv_span whole = narrow_by_key(scan);
  narrow_by_search(scan);
  count_unindexed_work(scan);
  if (!plan->backwards) choose_zones(scan, whole);
}

static bool call_function(vv_scan *scan, sqlite3_value *argument, vv_error *error) {
  vv_table *table = scan->table;
  if (sqlite3_value_type(argument) == SQLITE_NULL) return true;
  if (sqlite3_value_type(argument) != SQLITE_INTEGER) {
    return vv_fail(error, "%s() takes the id of a slice", table->name);
  }
  int64_t slice = scan->argument = sqlite3_value_int64(argument);
  if ((uint64_t)slice >= table->trace->slices.count) {
    return vv_fail(error, "%s(): no slice has the id %" PRId64, table->name, slice);
  }
  scan->rest = table->rows_for(table, (uint32_t)slice, &scan->list);
  narrow_by_search(scan);
  return !table->catalog->is_interrupted || vv_fail(error, "%s", sqlite3_errstr(SQLITE_INTERRUPT));
}

// The rows at the end of `rows` that have the last one's key.
static vv_span last_ties(vv_span rows, const vv_column *column) {
  int64_t key = 0, previous = 0;
  if (vv_span_count(rows) == 1) return rows;
  vv_column_read(column, vv_span_at(rows, rows.end - 1), &key);
  vv_column_read(column, vv_span_at(rows, rows.end - 2), &previous);
  return previous == key ? vv_span_between(rows, column, key, INT64_MAX)
                         : (vv_span){rows.list, rows.end - 1, rows.end};
}

static void step_back(vv_scan *scan) {
  vv_span ties = scan->deferred;
  while (vv_span_count(ties) && !vv_scan_accepts(scan, vv_span_at(ties, ties.end - 1))) ties.end--;
  for (unsigned i = 0; vv_span_count(ties) && i < scan->plan.key_count; i++) {
    ties = last_ties(ties, &scan->table->columns[scan->plan.keys[i].column]);
  }
  scan->rest = ties;
  scan->deferred.end = ties.begin;
  vv_scan_next(scan);
}

bool vv_scan_start(vv_scan *scan, const vv_plan *plan, sqlite3_value **values, vv_error *error) {
  scan->test_count = scan->zone_test_count = 0;
  vv_prefetch_nothing(&scan->prefetcher);
  vv_scan_start_at(scan, -1);
  for (unsigned i = 0; i < plan->term_count; i++) {
    vv_filter *filter = &scan->filters[i];
    vv_filter_set(filter, scan->table, plan->terms[i].column, plan->terms[i].op,
                  values[i + plan->has_argument]);
    if (!add_test(scan, filter)) return true;
  }
  if (!scan->table->rows_for) {
    find_candidates(scan, plan);
  } else if (!plan->has_argument) {
    return vv_fail(error, "%s() lacks its argument, the id of a slice", scan->table->name);
  } else if (!call_function(scan, values[0], error)) {
    return false;
  }
  if (plan->backwards) {
    scan->deferred = scan->rest;
    scan->plan = *plan;
    step_back(scan);
    return true;
  }
  if (plan->key_count && vv_span_count(scan->rest) > VV_SAMPLE_SIZE) defer_most_rows(scan, plan);
  if (plan->key_count) sort_rest(scan, plan);
  choose_prefetches(scan, plan);
  vv_scan_next(scan);
  return true;
}

static void sort_deferred(vv_scan *scan) {
  scan->boundary.outside = true;
  scan->boundary.accepts_null = !scan->boundary.accepts_null;
  scan->rest = scan->deferred;
  scan->test_count = scan->deferred_test_count;
  scan->deferred = (vv_span){0};
  vv_prefetch_nothing(&scan->prefetcher);
  sort_rest(scan, &scan->plan);
  choose_prefetches(scan, &scan->plan);
  vv_scan_next(scan);
}

void vv_scan_resume(vv_scan *scan) { (scan->plan.backwards ? step_back : sort_deferred)(scan); }

void vv_scan_stop(vv_scan *scan) {
  if (scan->list.capacity) vv_row_list_free(&scan->list);
}

void vv_scan_free(vv_scan *scan) {
  vv_row_list_free(&scan->list);
  for (unsigned i = 0; i < VV_MAX_TERMS; i++) vv_filter_free(&scan->filters[i]);
}
