#include "sql/export/btree.h"

#include <endian.h>

#include "base/hash.h"

enum { LEAF = 13, INTERIOR = 5 };
enum { CELL_COUNT_AT = 3, CELLS_START_AT = 5, LAST_CHILD_AT = 8 };  // in a page's header
enum { LEAF_HEADER = 8, INTERIOR_HEADER = 12, POINTER = 2, PAGE_NUMBER = 4, LONGEST_VARINT = 9 };
enum {
  MOST_CHILDREN = (VV_PAGE_SIZE - INTERIOR_HEADER) / (POINTER + PAGE_NUMBER + LONGEST_VARINT),
  // Of a record: what stays in its leaf, and what each overflow page takes.
  MOST_LOCAL = VV_PAGE_SIZE - 35,
  LEAST_LOCAL = (VV_PAGE_SIZE - 12) * 32 / 255 - 23,
  PER_OVERFLOW = VV_PAGE_SIZE - PAGE_NUMBER,
};
// The serial types, by which a record's header describes each value.
enum { TYPE_NULL = 0, TYPE_REAL = 7, TYPE_ZERO = 8, TYPE_BLOB = 12, TYPE_TEXT = 13 };

// Each of these returns the end of what it wrote.

VV_INLINE uint8_t *put_number(uint8_t *at, uint64_t number, size_t size) {
  for (size_t i = 0; i < size; i++) at[i] = (uint8_t)(number >> 8 * (size - 1 - i));
  return at + size;
}

VV_INLINE size_t varint_size(uint64_t number) { return (70 - __builtin_clzll(number | 1)) / 7; }

// For a number below 2^56.
VV_INLINE uint8_t *put_varint(uint8_t *at, uint64_t number) {
  for (size_t rest = number < 0x80 ? 0 : varint_size(number) - 1; rest; rest--) {
    *at++ = (uint8_t)(number >> 7 * rest | 0x80);
  }
  *at = number & 0x7f;
  return at + 1;
}

// It stores eight bytes, however few it keeps.
VV_INLINE uint8_t *put_integer(uint8_t *at, int64_t integer, uint64_t *type) {
  // By the count of bytes that the integer needs.
  static const uint8_t TYPES[] = {0, 1, 2, 3, 4, 5, 5, 6, 6}, SIZES[] = {0, 1, 2, 3, 4, 6, 6, 8, 8};
  size_t needed = (size_t)(71 - __builtin_clrsbll(integer)) / 8;
  uint64_t bytes = htobe64((uint64_t)integer << (64 - 8 * SIZES[needed]));
  memcpy(at, &bytes, sizeof bytes);
  bool is_constant = (uint64_t)integer < 2;
  *type = is_constant ? TYPE_ZERO + (uint64_t)integer : TYPES[needed];
  return is_constant ? at : at + SIZES[needed];
}

VV_INLINE uint8_t *put_value(uint8_t *at, const vv_value *value, uint64_t *type) {
  switch (value->type) {
    case VV_VALUE_INTEGER:
      return put_integer(at, value->integer, type);
    case VV_VALUE_REAL:
      *type = TYPE_REAL;
      return put_number(at, vv_load64(&value->real), sizeof(double));
    case VV_VALUE_TEXT:
    case VV_VALUE_BYTES:
      *type = (value->type == VV_VALUE_TEXT ? TYPE_TEXT : TYPE_BLOB) + 2 * value->size;
      return mempcpy(at, value->data, value->size);
    default:
      *type = TYPE_NULL;
      return at;
  }
}

// A record is the size of its header, the types, and the values. The values go in first, after
// room for the longest header.
static vv_text make_record(vv_buffer *buffer, const vv_value *values, size_t count) {
  size_t room = (count + 1) * LONGEST_VARINT, most = room + count * sizeof(int64_t);
  for (size_t i = 0; i < count; i++) most += values[i].type >= VV_VALUE_TEXT ? values[i].size : 0;
  vv_vec_reserve(buffer, most);
  uint8_t *types = (uint8_t *)buffer->items, *types_end = types, *body = types + room, *end = body;
  for (size_t i = 0; i < count; i++) {
    uint64_t type;
    end = put_value(end, &values[i], &type);
    types_end = put_varint(types_end, type);
  }
  size_t types_size = (size_t)(types_end - types);
  size_t header_size = types_size + varint_size(types_size + varint_size(types_size));
  memmove(body - types_size, types, types_size);
  put_varint(body - header_size, header_size);
  return vv_text_between((char *)body - header_size, (char *)end);
}

// Cells fill a page from its end, and the pointers to them follow the header.
VV_INLINE uint8_t *new_cell(vv_btree *tree, size_t header_size, size_t size) {
  tree->cell_bytes += size;
  size_t offset = VV_PAGE_SIZE - tree->cell_bytes;
  put_number(tree->page.bytes + header_size + POINTER * tree->cell_count++, offset, POINTER);
  return tree->page.bytes + offset;
}

static void close_page(vv_btree *tree, uint8_t kind) {
  tree->page.bytes[0] = kind;
  put_number(tree->page.bytes + CELL_COUNT_AT, tree->cell_count, POINTER);
  put_number(tree->page.bytes + CELLS_START_AT, VV_PAGE_SIZE - tree->cell_bytes, POINTER);
  tree->cell_count = tree->cell_bytes = 0;
}

static vv_btree_child append_page(vv_btree *tree, uint64_t last_row) {
  uint32_t number = vv_page_file_append(tree->file, &tree->page);
  tree->page = (vv_page){0};
  return (vv_btree_child){number, last_row};
}

static void append_leaf(vv_btree *tree) {
  close_page(tree, LEAF);
  vv_vec_push(&tree->children, append_page(tree, tree->row_count));
}

static size_t local_size(size_t record_size) {
  if (record_size <= MOST_LOCAL) return record_size;
  size_t surplus = LEAST_LOCAL + (record_size - LEAST_LOCAL) % PER_OVERFLOW;
  return surplus <= MOST_LOCAL ? surplus : LEAST_LOCAL;
}

// Each page names the next. Returns the first.
VV_NOINLINE static uint32_t append_overflow(vv_page_file *file, vv_text rest) {
  uint32_t first = vv_page_after(vv_page_file_last(file));
  for (uint32_t number = first; rest.size;) {
    vv_page page = {0};
    size_t size = VV_MIN(rest.size, PER_OVERFLOW);
    number = size < rest.size ? vv_page_after(number) : 0;
    memcpy(put_number(page.bytes, number, PAGE_NUMBER), rest.data, size);
    vv_page_file_append(file, &page);
    rest = vv_text_skip(rest, size);
  }
  return first;
}

void vv_btree_add(vv_btree *tree, const vv_value *values, size_t count) {
  vv_text record = make_record(&tree->record, values, count);
  uint64_t row = tree->row_count + 1;
  size_t local = local_size(record.size);
  bool overflows = local < record.size;
  size_t size = varint_size(record.size) + varint_size(row) + local + (overflows ? PAGE_NUMBER : 0);
  if (LEAF_HEADER + POINTER * (tree->cell_count + 1) + tree->cell_bytes + size > VV_PAGE_SIZE) {
    append_leaf(tree);
  }
  uint8_t *at = put_varint(put_varint(new_cell(tree, LEAF_HEADER, size), record.size), row);
  at = mempcpy(at, record.data, local);
  if (overflows) {
    put_number(at, append_overflow(tree->file, vv_text_skip(record, local)), PAGE_NUMBER);
  }
  tree->row_count = row;
}

static void fill_interior(vv_btree *tree, const vv_btree_child *children, size_t count) {
  for (size_t i = 0; i + 1 < count; i++) {
    uint8_t *at = new_cell(tree, INTERIOR_HEADER, PAGE_NUMBER + varint_size(children[i].last_row));
    put_varint(put_number(at, children[i].page, PAGE_NUMBER), children[i].last_row);
  }
  put_number(tree->page.bytes + LAST_CHILD_AT, children[count - 1].page, PAGE_NUMBER);
  close_page(tree, INTERIOR);
}

// The children are dealt out evenly, since no parent may have only one.
static void append_parents(vv_btree *tree) {
  vv_btree_child *children = tree->children.items;
  size_t count = tree->children.count, parents = count / MOST_CHILDREN + 1;
  for (size_t i = 0; i < parents; i++) {
    size_t begin = count * i / parents, end = count * (i + 1) / parents;
    fill_interior(tree, children + begin, end - begin);
    children[i] = append_page(tree, children[end - 1].last_row);
  }
  tree->children.count = parents;
}

void vv_btree_finish(vv_btree *tree, vv_page *root) {
  if (tree->children.count) {
    append_leaf(tree);
    while (tree->children.count > MOST_CHILDREN) append_parents(tree);
    fill_interior(tree, tree->children.items, tree->children.count);
  } else {
    close_page(tree, LEAF);
  }
  *root = tree->page;
  tree->page = (vv_page){0};
  tree->row_count = tree->children.count = 0;
}

void vv_btree_free(vv_btree *tree) {
  vv_vec_free(&tree->children);
  vv_vec_free(&tree->record);
}
