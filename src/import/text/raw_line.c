// A line with all its fields, for ftrace_event; see import/raw_events.h.
#include "import/arg_builder.h"
#include "import/kernel_events.h"
#include "import/task_state.h"
#include "import/text/line.h"

// The size of the key that begins the text and ends in '=', or 0.
static size_t key_size(vv_text text) {
  size_t size = 0;
  while (size < text.size && (text.data[size] == '_' || vv_is_digit(text.data[size]) ||
                              (unsigned char)((text.data[size] | ' ') - 'a') < 26)) {
    size++;
  }
  return size < text.size && text.data[size] == '=' ? size : 0;
}

// Removes and returns what stands before the next key. A value may hold spaces, as names do.
static vv_text take_value(vv_text *rest) {
  const char *start = rest->data, *end = vv_text_end(*rest);
  do {
    vv_text_split(rest, ' ');
  } while (rest->size && !key_size(*rest));
  vv_text value = vv_text_trim(vv_text_between(start, rest->size ? rest->data : end));
  if (vv_text_ends(value, " ==>")) value.size -= strlen(" ==>");
  return value;
}

static void add_field(vv_decoder *decoder, vv_text key, vv_text value) {
  vv_arg arg = vv_arg_of(vv_decoder_intern(decoder, key), VV_ARG_INT, 0);
  bool is_name = vv_text_ends(key, "comm") || vv_text_ends(key, "name");
  if (!is_name && vv_text_starts(value, "0x") && vv_text_to_hex(value, (uint64_t *)&arg.integer)) {
    arg.type = VV_ARG_UINT;
  } else if (is_name || !vv_text_to_int(value, &arg.integer)) {
    arg = vv_text_is(key, "prev_state")
              ? vv_arg_of(arg.key, VV_ARG_INT, vv_task_state_bits(value))
              : vv_arg_of(arg.key, VV_ARG_STRING, vv_decoder_intern(decoder, value));
  }
  vv_vec_push(&decoder->args.list, arg);
}

static void add_fields(vv_decoder *decoder, vv_text rest) {
  // Clock events begin with a bare name, and some events are prose throughout.
  if (rest.size && !key_size(rest)) add_field(decoder, vv_text_of("name"), take_value(&rest));
  while (rest.size) {
    vv_text key = {rest.data, key_size(rest)};
    rest = vv_text_skip(rest, key.size + 1);
    add_field(decoder, key, take_value(&rest));
  }
}

void vv_decode_raw_line(vv_decoder *decoder, const vv_ftrace_line *line) {
  vv_text name = line->name;
  bool is_marker =
      vv_text_is(name, "tracing_mark_write") || vv_text_is(name, "print") || vv_text_is(name, "0");
  if (decoder->importer->raw->wants_args && is_marker) {
    vv_arg_add_named_string(decoder, "buf", vv_decoder_string(decoder, line->details));
  } else if (decoder->importer->raw->wants_args) {
    add_fields(decoder, line->details);
  }
  vv_emit_unabridged(decoder, line->origin,
                     vv_decoder_intern(decoder, is_marker ? vv_text_of("print") : name));
}
