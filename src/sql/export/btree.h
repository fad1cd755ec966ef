// Lays out a table's rows as SQLite's file format has them: https://sqlite.org/fileformat2.html.
// Rows come in order, so each page is written once. That is several times as fast as an INSERT.
#pragma once

#include "base/buffer.h"
#include "sql/export/page_file.h"
#include "vivace/query.h"

typedef struct {
  uint32_t page;
  uint64_t last_row;
} vv_btree_child;

// Set `file`, and leave the rest zero.
typedef struct {
  vv_page_file *file;
  vv_page page;  // the one that is being filled
  size_t cell_count, cell_bytes;
  uint64_t row_count;
  VV_VEC(vv_btree_child) children;  // the pages that have no parent yet
  vv_buffer record;
} vv_btree;

void vv_btree_add(vv_btree *tree, const vv_value *values, size_t count);

// Gives the root, which is the only page that it has not appended, and begins another table.
void vv_btree_finish(vv_btree *tree, vv_page *root);

void vv_btree_free(vv_btree *tree);
