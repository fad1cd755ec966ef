// Writes the fields of `row` to `json`, under their own names.
#pragma once

#include "base/json_writer.h"
#include "model/string_pool.h"
#include "vivace/analyze.h"

static inline void vv_json_number(vv_json *json, const char *key, int64_t value) {
  if (value == VV_NOT_KNOWN) {
    vv_json_null(json, key);
  } else {
    vv_json_int(json, key, value);
  }
}

static inline void vv_json_name(vv_json *json, const char *key, const char *pooled) {
  vv_json_text(json, key, pooled ? vv_pooled_text(pooled) : (vv_text){0});
}

#define NUMBER(field) vv_json_number(json, #field, row->field)
#define NAME(field) vv_json_name(json, #field, row->field)
#define STRING(field) vv_json_string(json, #field, row->field)
#define FLAG(field) vv_json_bool(json, #field, row->field)

// An array with an object for each item.
#define LIST(field, write_item)         \
  do {                                  \
    vv_json_begin_array(json, #field);  \
    VV_EACH (item, &row->field) {       \
      vv_json_begin_object(json, NULL); \
      write_item(json, item);           \
      vv_json_end_object(json);         \
    }                                   \
    vv_json_end_array(json);            \
  } while (0)
