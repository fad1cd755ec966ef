#include "server/access/audit.h"

#include <stdio.h>

#include "server/server.h"

bool vv_audit_write(vv_db *db, vv_audit_entry *entry, vv_error *error) {
  const vv_db_rows *rows =
      vv_db_run(db, "add_audit",
                VV_DB_ARGS(vv_db_int(vv_now_ms()), vv_db_string(entry->action),
                           vv_db_string(entry->target), vv_db_string(entry->app),
                           vv_db_string(entry->token), vv_db_string(entry->address)),
                error);
  if (rows) entry->number = rows->cells->integer;
  return rows;
}

bool vv_audit_note_refusal(vv_db *db, const vv_audit_entry *entry, unsigned status,
                           vv_error *error) {
  return vv_db_run(db, "note_refusal", VV_DB_ARGS(vv_db_int(entry->number), vv_db_int(status)),
                   error);
}

vv_audited_device vv_audit_device(const char *id) {
  vv_audited_device name;
  snprintf(name.text, sizeof name.text, "sha256:%.16s", vv_digest_of(id).hex);
  return name;
}
