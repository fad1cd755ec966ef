#include "import/trackers/more_args.h"

// The key of an item: array[index]rest.
typedef struct {
  vv_text array, rest;
  int64_t index;
} item_key;

static bool is_item(const vv_trace *trace, const vv_arg *arg, item_key *key) {
  if (arg->key == arg->flat_key) return false;
  key->rest = vv_trace_text(trace, arg->key);
  key->array = vv_text_split(&key->rest, '[');
  return vv_text_consume_int(&key->rest, &key->index) && (uint64_t)key->index < UINT32_MAX;
}

static uint64_t array_id(const item_key *key) {
  return vv_hash_bytes(key->array.data, key->array.size);
}

static void measure_arrays(vv_trackers *trackers, vv_arg_set set) {
  const vv_args *args = &trackers->trace->args;
  for (uint32_t row = args->ends[set - 1]; row < args->ends[set]; row++) {
    item_key key;
    if (is_item(trackers->trace, &args->rows[row], &key)) {
      vv_map_put(&trackers->array_lengths, array_id(&key), (uint32_t)key.index + 1);
    }
  }
}

static vv_arg_set with_later_indexes(vv_trackers *trackers, vv_arg_set set) {
  vv_trace *trace = trackers->trace;
  trackers->arg_list.count = 0;
  for (uint32_t row = trace->args.ends[set - 1]; row < trace->args.ends[set]; row++) {
    vv_arg arg = trace->args.rows[row];
    item_key key;
    uint32_t length =
        is_item(trace, &arg, &key) ? vv_map_get(&trackers->array_lengths, array_id(&key)) : VV_NONE;
    if (length != VV_NONE) {
      trackers->text.count = 0;
      vv_buffer_printf(&trackers->text, "%.*s[%lld%.*s", VV_TEXT_ARGS(key.array),
                       (long long)key.index + length, VV_TEXT_ARGS(key.rest));
      arg.key = vv_strings_intern(&trace->strings, vv_buffer_text(&trackers->text));
    }
    vv_vec_push(&trackers->arg_list, arg);
  }
  return vv_args_intern(&trace->args, trackers->arg_list.items, trackers->arg_list.count);
}

void vv_slice_add_args(vv_trackers *trackers, uint32_t slice, vv_arg_set added) {
  if (slice == VV_NONE || !added) return;
  vv_arg_set *set = &trackers->trace->slices.args[slice];
  if (*set) measure_arrays(trackers, *set);
  if (trackers->array_lengths.count) {
    added = with_later_indexes(trackers, added);
    vv_map_free(&trackers->array_lengths);
  }
  *set = vv_args_merge(&trackers->trace->args, *set, added);
}
