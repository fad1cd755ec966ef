// Copies a trace, and adds tables that give its slices their names from before obfuscation.
#pragma once

#include "rewrite/packets.h"

typedef struct {
  const char *input;  // a path, or "-" for standard input
  const char *mapping;
  vv_packet_visitor *write;
  // Told of damage to the input.
  void (*on_warning)(const char *message, void *context);
  // Told of each ambiguous name, in the order of their first slices.
  void (*on_ambiguous)(vv_text name, vv_text renamed, void *context);
  void *context;
} vv_rename_options;

// Counts of distinct slice names.
typedef struct {
  size_t names, renamed, ambiguous;
} vv_rename_counts;

// Errors name the file at fault; those of `write` are passed on as they are.
bool vv_rename(const vv_rename_options *options, vv_rename_counts *counts, vv_error *error);
