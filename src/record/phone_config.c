#include "record/phone_config.h"

#include "probes/ftrace/selection.h"
#include "wire/fields/ftrace.h"

static const uint32_t WAY_TO_FTRACE[] = {VV_CONFIG_DATA_SOURCES, VV_DATA_SOURCE_CONFIG,
                                         VV_SOURCE_CONFIG_FTRACE};

typedef struct {
  vv_recorder *recorder;
  vv_text categories;
  vv_proto_writer *out;
} fitting;

// Each line is a name, " - " and a description.
static bool has_category(vv_text list, vv_text name) {
  if (!vv_text_find(list, " - ")) return true;
  while (list.size) {
    vv_text line = vv_text_trim(vv_text_split(&list, '\n'));
    if (vv_text_equal(vv_text_split(&line, ' '), name)) return true;
  }
  return false;
}

// Android 9 knows an event only without its group, and no wildcard.
static void put_event(fitting *self, vv_text event) {
  vv_text name = event;
  vv_text_split(&name, '/');
  if (self->recorder->android_level > VV_ANDROID_9 || !name.data) {
    vv_put_text(self->out, VV_FTRACE_CONFIG_EVENTS, event);
  } else if (!vv_text_is(name, "*")) {
    vv_put_text(self->out, VV_FTRACE_CONFIG_EVENTS, name);
  } else {
    vv_recorder_warn(self->recorder, "%.*s is left out: Android 9 takes no wildcard",
                     VV_TEXT_ARGS(event));
  }
}

// Given one category that the phone lacks, atrace may exit and turn on no markers at all. The
// kernel's events need no atrace, so they are asked for by name.
static void replace_category(fitting *self, vv_text name) {
  vv_text events = vv_text_of(vv_events_of_category(name));
  if (!events.size && !self->recorder->options->is_preset) {
    vv_recorder_warn(self->recorder, "the phone has no atrace category '%.*s'", VV_TEXT_ARGS(name));
  }
  while (events.size) put_event(self, vv_text_split(&events, ' '));
}

static void fit_ftrace_field(fitting *self, const vv_proto_field *field) {
  if (field->number == VV_FTRACE_CONFIG_EVENTS) {
    put_event(self, field->bytes);
  } else if (field->number == VV_FTRACE_CONFIG_ATRACE_CATEGORIES &&
             !has_category(self->categories, field->bytes)) {
    replace_category(self, field->bytes);
  } else {
    vv_put_field(self->out, field);
  }
}

static void fit_message(fitting *self, vv_text message, size_t depth) {
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (depth == VV_LENGTH(WAY_TO_FTRACE)) {
      fit_ftrace_field(self, &field);
    } else if (field.number == WAY_TO_FTRACE[depth]) {
      size_t inner = vv_put_begin(self->out, field.number);
      fit_message(self, field.bytes, depth + 1);
      vv_put_end(self->out, inner);
    } else {
      vv_put_field(self->out, &field);
    }
  }
}

void vv_fit_config_to_phone(vv_recorder *recorder, vv_text categories, vv_proto_writer *fitted) {
  fit_message(&(fitting){recorder, categories, fitted}, recorder->options->config, 0);
  if (fitted->failed) vv_out_of_memory();
}
