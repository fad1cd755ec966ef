// The names in a TraceConfig. The SDK carries only those that it serves; the commands know all of
// Perfetto's (wire/config_catalog.h).
#pragma once

#include "base/text.h"

typedef enum {
  VV_CONFIG_TYPE_BOOL,
  VV_CONFIG_TYPE_INT32,
  VV_CONFIG_TYPE_INT64,
  VV_CONFIG_TYPE_UINT32,
  VV_CONFIG_TYPE_UINT64,
  VV_CONFIG_TYPE_FLOAT,
  VV_CONFIG_TYPE_DOUBLE,
  VV_CONFIG_TYPE_STRING,
  VV_CONFIG_TYPE_ENUM,
  VV_CONFIG_TYPE_MESSAGE,
} vv_config_type;

// A field of a message, or a value of an enum.
typedef struct {
  const char *owner;  // the message or enum; NULL ends a table
  const char *name;
  const char *type_name;  // of a field that is a message or an enum
  int32_t number;
  uint8_t type;
  bool repeated;
} vv_config_name;

typedef struct {
  const vv_config_name *tables[4];  // NULL after the last
  // If so, any other name is an error. If not, it is skipped with a warning, unless it is close to
  // a known name or is a filter.
  bool complete;
  const char *root;  // the outermost message, for a text file that is not a TraceConfig
} vv_config_schema;

extern const vv_config_name vv_sdk_config_names[];

typedef struct {
  size_t table, row;
} vv_config_cursor;

// Steps through the names of a message or enum, from a cursor of zeros; NULL after the last.
const vv_config_name *vv_config_next_name(const vv_config_schema *schema, const char *owner,
                                          vv_config_cursor *cursor);

const vv_config_name *vv_config_find_name(const vv_config_schema *schema, const char *owner,
                                          vv_text name);

// NULL only if the owner has no names.
const vv_config_name *vv_config_nearest_name(const vv_config_schema *schema, const char *owner,
                                             vv_text name, size_t *distance);

// The number of edits between the two.
size_t vv_config_name_distance(vv_text typed, const char *name);
