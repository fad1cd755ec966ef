// The record of who read, downloaded, changed or deleted what.
#pragma once

#include "server/db/db.h"

typedef struct {
  const char *action, *target;
  const char *app;              // NULL if it concerns all
  const char *token, *address;  // NULL for the server's own doing, or a command's
  int64_t number;               // set once it is written
} vv_audit_entry;

// Call it first, and do nothing that it could not record.
bool vv_audit_write(vv_db *db, vv_audit_entry *entry, vv_error *error);

bool vv_audit_note_refusal(vv_db *db, const vv_audit_entry *entry, unsigned status,
                           vv_error *error);

// A device's id must not outlive the deletion of its data, so the audit has the start of its hash.
typedef struct {
  char text[24];
} vv_audited_device;
vv_audited_device vv_audit_device(const char *id);
