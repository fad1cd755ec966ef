// Flattens nested values into arguments with keys such as args.sizes[1].width.
#pragma once

#include "import/decoder.h"

enum { VV_MAX_ARG_DEPTH = 128 };

// What vv_arg_leave goes back to.
typedef struct {
  size_t key_size, flat_key_size;
} vv_arg_level;

// Each goes one level down: to the top-level key, to a member, or to an item.
vv_arg_level vv_arg_enter_root(vv_decoder *decoder, vv_text key);
vv_arg_level vv_arg_enter_member(vv_decoder *decoder, vv_text name);
vv_arg_level vv_arg_enter_item(vv_decoder *decoder, size_t index);

VV_INLINE void vv_arg_leave(vv_decoder *decoder, vv_arg_level level) {
  decoder->args.key.count = level.key_size;
  decoder->args.flat_key.count = level.flat_key_size;
  decoder->args.depth--;
}

// True, and counted, if a value at the current key must be dropped.
bool vv_arg_too_deep(vv_decoder *decoder);

// Adds a value at the current key. A real goes as its bits.
void vv_arg_add(vv_decoder *decoder, vv_arg_type type, int64_t value);

// The same for a string, which waits for vv_decoder_intern_queued.
void vv_arg_queue_string(vv_decoder *decoder, vv_text text);
// Keeps only the first `count` of those added.
void vv_arg_truncate(vv_decoder *decoder, size_t count);

// Add a value with a top-level key of its own. An absent text adds nothing.
void vv_arg_add_named(vv_decoder *decoder, const char *key, vv_arg_type type, int64_t value);
void vv_arg_add_named_string(vv_decoder *decoder, const char *key, vv_string value);

// Turns what was added into a set and starts afresh. Only while resolving.
VV_INLINE vv_arg_set vv_arg_finish(vv_decoder *decoder) {
  size_t count = decoder->args.list.count;
  decoder->args.list.count = 0;
  return count ? vv_args_intern(&decoder->importer->trace->args, decoder->args.list.items, count)
               : 0;
}

VV_INLINE int64_t vv_real_bits(double value) { return (vv_arg){.real = value}.integer; }
