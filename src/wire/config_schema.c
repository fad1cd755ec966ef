#include "wire/config_rows.h"

const vv_config_name vv_sdk_config_names[] = {
#include "wire/fields/config_sdk.def"
    {0},
};

const vv_config_name *vv_config_next_name(const vv_config_schema *schema, const char *owner,
                                          vv_config_cursor *cursor) {
  for (; schema->tables[cursor->table]; cursor->table++, cursor->row = 0) {
    for (const vv_config_name *row; (row = &schema->tables[cursor->table][cursor->row])->owner;) {
      cursor->row++;
      if (!strcmp(row->owner, owner)) return row;
    }
  }
  return NULL;
}

const vv_config_name *vv_config_find_name(const vv_config_schema *schema, const char *owner,
                                          vv_text name) {
  vv_config_cursor cursor = {0};
  const vv_config_name *row;
  while ((row = vv_config_next_name(schema, owner, &cursor)) && !vv_text_is(name, row->name)) {
  }
  return row;
}

enum { LONGEST_COMPARED = 80 };

// Insertions, deletions and replacements, with no regard to case.
size_t vv_config_name_distance(vv_text typed, const char *name) {
  size_t row[LONGEST_COMPARED + 1], size = VV_MIN(typed.size, (size_t)LONGEST_COMPARED);
  for (size_t i = 0; i <= size; i++) row[i] = i;
  for (; *name; name++) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i <= size; i++) {
      size_t replaced = diagonal + ((typed.data[i - 1] | 0x20) != (*name | 0x20));
      diagonal = row[i];
      row[i] = VV_MIN(replaced, VV_MIN(row[i], row[i - 1]) + 1);
    }
  }
  return row[size];
}

const vv_config_name *vv_config_nearest_name(const vv_config_schema *schema, const char *owner,
                                             vv_text name, size_t *distance) {
  const vv_config_name *nearest = NULL;
  vv_config_cursor cursor = {0};
  *distance = SIZE_MAX;
  for (const vv_config_name *row; (row = vv_config_next_name(schema, owner, &cursor));) {
    size_t to_row = vv_config_name_distance(name, row->name);
    if (to_row >= *distance) continue;
    *distance = to_row;
    nearest = row;
  }
  return nearest;
}
