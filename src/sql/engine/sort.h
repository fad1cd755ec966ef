// A stable radix sort of row numbers by a column.
#pragma once

#include "sql/engine/table.h"

// Row numbers, with the room that sorting them takes. All zeros is an empty list.
typedef struct vv_row_list {
  uint32_t *rows;
  uint32_t count, capacity;
  uint32_t *spare, *buckets;
  uint16_t *digits;
} vv_row_list;

// Makes room for `count` rows in all.
void vv_row_list_reserve(vv_row_list *list, size_t count);

// NULL is the lowest value. Text goes by `ranks`, or by string number if that is NULL.
void vv_row_list_sort(vv_row_list *list, const vv_column *column, const uint32_t *ranks,
                      bool descending);
void vv_row_list_free(vv_row_list *list);
