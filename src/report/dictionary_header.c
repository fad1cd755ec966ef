// C macros that take exactly the arguments that a dictionary requires, in their types.
#include <ctype.h>

#include "analysis/check/dictionary.h"
#include "report/page.h"

static const struct {
  const char *c_type, *macro;
} TYPES[] = {
    [VV_TYPE_INT] = {"int64_t", "VV_INT"},         [VV_TYPE_UINT] = {"uint64_t", "VV_UINT"},
    [VV_TYPE_REAL] = {"double", "VV_REAL"},        [VV_TYPE_BOOL] = {"bool", "VV_BOOL"},
    [VV_TYPE_STRING] = {"const char *", "VV_STR"},
};

// "DecodeFrame" and "decode.frame" both give DECODE_FRAME.
static void put_capitals(vv_buffer *out, const char *name) {
  for (const uint8_t *at = (const uint8_t *)name; *at; at++) {
    if (at > (const uint8_t *)name && isupper(*at) && islower(at[-1])) vv_vec_push(out, '_');
    if (*at >= 0x80)
      vv_buffer_printf(out, "%02X", *at);
    else
      vv_vec_push(out, isalnum(*at) ? (char)toupper(*at) : '_');
  }
}

static void put_macro_name(vv_buffer *out, const vv_dictionary *self, const char *infix,
                           const char *name) {
  put_capitals(out, self->name);
  vv_say(out, "_{text}", infix);
  put_capitals(out, name);
}

static void put_literal(vv_buffer *out, const char *text) {
  vv_vec_push(out, '"');
  for (; *text; text++) {
    if (strchr("\"\\?", *text)) vv_vec_push(out, '\\');
    vv_vec_push(out, *text);
  }
  vv_vec_push(out, '"');
}

// The first event of each category gives it its number.
static int64_t category_number(const vv_dictionary *self, const vv_phase_entry *phase) {
  int64_t first = 0;
  while (strcmp(self->phases.items[first].category, phase->category) != 0) first++;
  return first;
}

// The identity and then the other required arguments: as parameters, or as what the SDK is given.
static void put_required(vv_buffer *out, const vv_dictionary *self, const vv_phase_entry *phase,
                         bool as_values) {
  json_t *lists[] = {vv_identity_of(self, phase), phase->required_arguments};
  for (size_t list = 0; list < VV_LENGTH(lists); list++) {
    VV_EACH_NAME (name, lists[list]) {
      if (list && vv_json_lists(lists[0], name)) continue;
      if (as_values) {
        vv_say(out, ", \\\n    ");
        put_macro_name(out, self, "ARG_", name);
      }
      vv_say(out, as_values ? "({text}_)" : "{text}_, ", name);
    }
  }
}

static void put_event(vv_buffer *out, const vv_dictionary *self, const vv_phase_entry *phase,
                      const char *infix, const char *sdk_macro) {
  vv_say(out, "#define ");
  put_macro_name(out, self, infix, phase->event_name);
  vv_say(out, "(");
  put_required(out, self, phase, false);
  vv_say(out, "...) \\\n  {text}({text}_category_{count}, ", sdk_macro, self->name,
         category_number(self, phase));
  put_literal(out, phase->event_name);
  put_required(out, self, phase, true);
  vv_say(out, ", ##__VA_ARGS__)\n");
}

static void put_arguments(vv_buffer *out, const vv_dictionary *self) {
  for (size_t kind = 0; kind < VV_LENGTH(TYPES); kind++) {
    const char *type = TYPES[kind].c_type;
    vv_say(out, "static inline {text} {text}_{text}_({text} value) ", type, self->name,
           VV_ARGUMENT_TYPES[kind], type);
    vv_buffer_printf(out, "{ return value; }\n");
  }
  vv_say(out, "\n");
  VV_EACH (argument, &self->argument_list) {
    vv_say(out, "#define ");
    put_macro_name(out, self, "ARG_", argument->name);
    vv_say(out, "(value) {text}(\"{text}\", {text}_{text}_(value))\n", TYPES[argument->kind].macro,
           argument->name, self->name, argument->type);
  }
}

static void render(vv_page *page, const void *subject) {
  const vv_dictionary *self = subject;
  vv_buffer *out = &page->out;
  vv_say(out,
         "// Written by `vivace dictionary --header`; edit the dictionary instead.\n#pragma "
         "once\n\n#include <vivace.h>\n\n#define ");
  put_macro_name(out, self, "", "ARG_SCHEMA_VERSION");
  vv_say(out, " {count}\n\n", self->arg_schema_version);
  put_arguments(out, self);
  VV_EACH (phase, &self->phases) {
    int64_t category = category_number(self, phase);
    vv_say(out, "\n");
    if (category == phase - self->phases.items) {
      vv_say(out, "VV_CATEGORY({text}_category_{count}, ", self->name, category);
      put_literal(out, phase->category);
      vv_say(out, ");\n");
    }
    put_event(out, self, phase, "", "VV_SCOPE");
    put_event(out, self, phase, "BEGIN_", "VV_BEGIN");
    vv_say(out, "#define ");
    put_macro_name(out, self, "END_", phase->event_name);
    vv_say(out, "(...) VV_END({text}_category_{count}, ##__VA_ARGS__)\n", self->name, category);
  }
}

// C would only warn, and use the later one.
static bool check_distinct(const char *header, vv_error *error) {
  static const char DEFINE[] = "\n#define ";
  for (const char *line = strstr(header, DEFINE); line; line = strstr(line + 1, DEFINE)) {
    const char *name = line + strlen(DEFINE);
    size_t size = strcspn(name, "( ");
    if (!memmem(name, strlen(name), line, strlen(DEFINE) + size + 1)) continue;
    return vv_fail(error, "two names both become the macro %.*s", (int)size, name);
  }
  return true;
}

char *vv_dictionary_header(const vv_dictionary *dictionary, vv_error *error) {
  char *header = vv_page_render(render, dictionary, error);
  if (!header || check_distinct(header, error)) return header;
  free(header);
  return NULL;
}
