// Turns the lines of fields/config_*.def into the rows of a table.
#pragma once

#include "wire/config_schema.h"
#include "wire/fields/config.h"

#define ONE(owner, name, number, type, type_name) \
  {#owner, #name, #type_name, number, VV_CONFIG_TYPE_##type, false},
#define MANY(owner, name, number, type, type_name) \
  {#owner, #name, #type_name, number, VV_CONFIG_TYPE_##type, true},
#define VALUE(owner, name, number) {#owner, #name, "", number, VV_CONFIG_TYPE_ENUM, false},
