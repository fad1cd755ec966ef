#include "server/http/exchange.h"
#include "server/packages/stored.h"

enum { LONGEST_TARGET = 1024 };

static const char DEVICES_PATH[] = "/v1/devices/";

static const char *target_of(vv_exchange *self) {
  vv_buffer target = {0};
  vv_text path = vv_text_of(self->path);
  if (vv_text_consume(&path, DEVICES_PATH)) {
    vv_buffer_printf(&target, "%s %s", self->method, DEVICES_PATH);
    vv_buffer_printf(&target, "%s", vv_audit_device(path.data).text);
  } else {
    vv_buffer_printf(&target, "%s %s", self->method, self->path);
  }
  VV_EACH (pair, &self->parameters) {
    vv_buffer_printf(&target, "%c%s=", pair == self->parameters.items ? '?' : '&', pair->name);
    if (!strcmp(pair->name, "device_id")) {
      vv_buffer_printf(&target, "%s", vv_audit_device(pair->value).text);
    } else {
      vv_buffer_append(&target, vv_text_of(pair->value));
    }
  }
  vv_drop_secrets(vv_buffer_string(&target));
  target.count = strlen(target.items);
  const char *kept =
      vv_exchange_keep(self, (vv_text){target.items, VV_MIN(target.count, (size_t)LONGEST_TARGET)});
  vv_vec_free(&target);
  return kept;
}

// When a token for all apps reads an app's data, that app's admin is to see it.
static bool find_app(vv_exchange *self, const char **app, vv_error *error) {
  const vv_call *call = &self->call;
  if ((*app = call->app)) return true;
  if (vv_text_starts(vv_text_of(self->route->path), "/v1/packages/{")) {
    vv_stored_package package;
    bool is_read = vv_stored_find(call->db, call->path_values[0], NULL, &package, error);
    *app = package.app;
    return is_read;
  }
  if (self->route->scope != VV_SCOPE_READ) return true;
  // With one app on the server, a question need not name it.
  const vv_db_rows *apps = vv_db_run(call->db, "list_apps", VV_DB_NO_ARGS, error);
  if (apps && apps->count == 1) *app = apps->cells->text.data;
  return apps;
}

bool vv_exchange_audit(vv_exchange *self, const char *action, vv_error *error) {
  self->audit = (vv_audit_entry){action, target_of(self), .token = self->call.token.id,
                                 .address = vv_exchange_address(self)};
  return find_app(self, &self->audit.app, error) &&
         vv_audit_write(self->call.db, &self->audit, error);
}
