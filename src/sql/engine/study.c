#include "sql/engine/study.h"

#include "sql/engine/string_sort.h"

static bool check_rising(const vv_table *table, const vv_column *column) {
  if (column->type == VV_SQL_TEXT || table->is_unordered) return false;
  if (vv_column_is_row_number(column)) return true;
  // Plans rely on the answer, and the rows that `args` gains can change it for its values.
  if (table->fill && column->kind == VV_CELL_COMPUTED) return false;
  int64_t previous = INT64_MIN, key;
  for (uint32_t at = 0; at < table->rows.end; at++, previous = key) {
    if (!vv_column_read(column, vv_span_at(table->rows, at), &key) || key < previous) return false;
  }
  return true;
}

bool vv_column_rises(vv_table *table, unsigned column) {
  vv_column_study *study = &table->studies[column];
  if (!study->rises) study->rises = check_rising(table, &table->columns[column]) ? VV_YES : VV_NO;
  return study->rises == VV_YES;
}

static bool check_saturation(const vv_table *table, const vv_column *column) {
  for (uint32_t at = 0; at < table->rows.end; at++) {
    int64_t key;
    if (!vv_column_read(column, vv_span_at(table->rows, at), &key)) continue;
    if (key == INT64_MIN || key == INT64_MAX) return true;
  }
  return false;
}

bool vv_column_saturates(vv_table *table, unsigned column) {
  vv_column_study *study = &table->studies[column];
  if (!study->saturates) {
    study->saturates = check_saturation(table, &table->columns[column]) ? VV_YES : VV_NO;
  }
  return study->saturates == VV_YES;
}

uint32_t vv_span_sample(vv_span span, uint32_t rows[VV_SAMPLE_SIZE]) {
  uint32_t total = vv_span_count(span), count = VV_MIN(total, VV_SAMPLE_SIZE);
  for (uint32_t i = 0; i < count; i++) {
    // The offset keeps the sample from falling in step with a periodic trace.
    uint64_t at = (uint64_t)i * total / count + vv_hash_pair(i, 0) % (total / count);
    rows[i] = vv_span_at(span, span.begin + (uint32_t)at);
  }
  return count;
}

// The share of pairs in the sample that are equal is the share of the table that a key finds.
static double estimate_rows_per_key(const vv_table *table, const vv_column *column) {
  uint32_t rows[VV_SAMPLE_SIZE], sampled = vv_span_sample(table->rows, rows), count = 0;
  int64_t keys[VV_SAMPLE_SIZE];
  for (uint32_t i = 0; i < sampled; i++) count += vv_column_read(column, rows[i], &keys[count]);
  if (count < 2) return 1;
  qsort(keys, count, sizeof *keys, vv_compare_keys);
  double equal_pairs = 0;
  for (uint32_t i = 1, run = 0; i < count; i++) {
    run = keys[i] == keys[i - 1] ? run + 1 : 0;
    equal_pairs += run;
  }
  double present = (double)table->rows.end * count / sampled;
  return 1 + (present - 1) * equal_pairs / (count * (count - 1.0) / 2);
}

double vv_column_rows_per_key(vv_table *table, unsigned column) {
  vv_column_study *study = &table->studies[column];
  if (!study->rows_per_key) {
    study->rows_per_key = estimate_rows_per_key(table, &table->columns[column]);
  }
  return study->rows_per_key;
}

// Lists the column's distinct strings, and makes room for their ranks.
static vv_column_study *with_strings(vv_table *table, unsigned column) {
  vv_column_study *study = &table->studies[column];
  if (study->has_strings) return study;
  uint32_t *seen = vv_pages_resize(study->ranks, table->trace->strings.count + 1, sizeof *seen);
  study->ranks = seen;
  for (uint32_t at = 0; at < table->rows.end; at++) {
    int64_t key;
    if (vv_column_read(&table->columns[column], vv_span_at(table->rows, at), &key) && !seen[key]) {
      vv_vec_push(&study->strings, (vv_string)key);
      seen[key] = true;
    }
  }
  study->has_strings = true;
  return study;
}

const uint32_t *vv_column_ranks(vv_table *table, unsigned column) {
  vv_column_study *study = with_strings(table, column);
  size_t count = study->strings.count;
  if (!study->has_ranks && count) {
    vv_sort_strings(&table->trace->strings, study->strings.items, count);
    for (uint32_t rank = 0; rank < count; rank++) study->ranks[study->strings.items[rank]] = rank;
    study->has_ranks = true;
  }
  return study->ranks;
}

static int compare_values(const void *a, const void *b) {
  return VV_COMPARE(((const vv_numeric_string *)a)->value, ((const vv_numeric_string *)b)->value);
}

const vv_column_study *vv_column_numeric_strings(vv_table *table, unsigned column) {
  vv_column_study *study = with_strings(table, column);
  if (study->has_numeric_strings) return study;
  study->numeric_strings.count = 0;
  VV_EACH (string, &study->strings) {
    double value;
    if (vv_text_to_real(vv_text_trim(vv_trace_text(table->trace, *string)), &value) &&
        !isnan(value)) {
      vv_vec_push(&study->numeric_strings, (vv_numeric_string){value, *string});
    }
  }
  vv_vec_sort(&study->numeric_strings, compare_values);
  study->has_numeric_strings = true;
  return study;
}

void vv_column_study_free(vv_column_study *study) {
  vv_pages_free(study->index.rows);
  vv_pages_free(study->index.starts);
  VV_EACH (zones, &study->zones) vv_zones_free(*zones);
  vv_vec_free(&study->zones);
  vv_pages_free(study->ranks);
  vv_vec_free(&study->strings);
  vv_vec_free(&study->numeric_strings);
}
