#include <inttypes.h>
#include <strings.h>

#include "base/unicode.h"
#include "server/http/exchange.h"

const char *vv_exchange_keep(vv_exchange *self, vv_text text) {
  return memcpy(vv_arena_alloc(&self->arena, text.size + 1), text.data, text.size);
}

static enum MHD_Result note_parameter(void *exchange, enum MHD_ValueKind kind, const char *name,
                                      const char *value) {
  (void)kind;
  vv_exchange *self = exchange;
  if (*name) self->parameters.items[self->parameters.count++] = (vv_pair){name, value ?: ""};
  return MHD_YES;
}

static bool is_utf8(const char *string) { return vv_is_utf8(vv_text_of(string)); }

// A NUL would cut the text short, so it becomes a byte that is refused later.
size_t vv_exchange_unescape(void *context, struct MHD_Connection *connection, char *text) {
  (void)context, (void)connection;
  size_t size = MHD_http_unescape(text);
  for (char *nul; (nul = memchr(text, '\0', size));) *nul = '\xff';
  return size;
}

bool vv_exchange_read_parameters(vv_exchange *self, vv_error *error) {
  vv_call *call = &self->call;
  vv_vec_reserve(&self->parameters,
                 MHD_get_connection_values(self->connection, MHD_GET_ARGUMENT_KIND, NULL, NULL));
  MHD_get_connection_values(self->connection, MHD_GET_ARGUMENT_KIND, note_parameter, self);
  if (!is_utf8(self->path)) return vv_call_refuse(call, 400, error, "the path is not UTF-8 text");
  VV_EACH (pair, &self->parameters) {
    if (!is_utf8(pair->name) || !is_utf8(pair->value)) {
      return vv_call_refuse(call, 400, error, "the parameter %s is not UTF-8 text", pair->name);
    }
    if (vv_call_parameter(call, pair->name) != pair->value) {
      return vv_call_refuse(call, 400, error, "the parameter %s is given twice", pair->name);
    }
  }
  return true;
}

const char *vv_call_parameter(const vv_call *call, const char *name) {
  VV_EACH (pair, &((const vv_exchange *)call)->parameters) {
    if (!strcmp(pair->name, name)) return pair->value;
  }
  return NULL;
}

const char *vv_call_header(const vv_call *call, const char *name) {
  return MHD_lookup_connection_value(((const vv_exchange *)call)->connection, MHD_HEADER_KIND,
                                     name);
}

bool vv_call_allow_parameters(vv_call *call, const char *const *names, vv_error *error) {
  VV_EACH (pair, &((vv_exchange *)call)->parameters) {
    const char *const *name = names;
    while (*name && strcmp(*name, pair->name) != 0) name++;
    if (!*name && strcmp(pair->name, "app") != 0) {
      return vv_call_refuse(call, 400, error, "unknown parameter %s", pair->name);
    }
  }
  return true;
}

bool vv_call_check_app(vv_call *call, vv_error *error) {
  if (call->token.app || !call->app) return true;
  const vv_db_rows *known =
      vv_db_run(call->db, "is_known_app", VV_DB_ARGS(vv_db_string(call->app)), error);
  if (!known) return false;
  return known->count || vv_call_refuse(call, 404, error,
                                        "no package or token is of that app; /v1/session lists "
                                        "those that have packages");
}

bool vv_call_number(vv_call *call, const char *name, int64_t most, int64_t *value,
                    vv_error *error) {
  const char *text = vv_call_parameter(call, name);
  return !text || (vv_text_to_int(vv_text_of(text), value) && *value >= 0 && *value <= most) ||
         vv_call_refuse(call, 400, error, "%s must be a whole number from 0 to %" PRId64, name,
                        most);
}

void vv_call_set_header(vv_call *call, const char *name, const char *value) {
  vv_exchange *self = (vv_exchange *)call;
  const vv_pair header = {name, vv_exchange_keep(self, vv_text_of(value))};
  VV_EACH (known, &self->headers) {
    if (!strcasecmp(known->name, name)) return (void)(*known = header);
  }
  vv_vec_push(&self->headers, header);
}

static void write_value(vv_json *json, const char *key, const vv_db_value *value) {
  if (value->is_null) {
    vv_json_null(json, key);
  } else if (value->type == VV_DB_INT) {
    vv_json_int(json, key, value->integer);
  } else {
    vv_json_text(json, key, value->text);
  }
}

void vv_json_rows(vv_json *json, const char *key, const vv_db_rows *rows) {
  vv_json_begin_array(json, key);
  for (size_t row = 0; row < rows->count; row++) {
    vv_json_begin_object(json, NULL);
    for (size_t i = 0; i < rows->width; i++)
      write_value(json, rows->names[i], vv_db_row(rows, row) + i);
    vv_json_end_object(json);
  }
  vv_json_end_array(json);
}
