// Takes requests on a socket and answers each with its decision. `vivace field broker` and an app's
// own recorder are both this, on different recorders.
#pragma once

#include "field/keeper.h"

typedef struct vv_broker vv_broker;

// With `only_pid` not 0, no other process is heard. The setting must outlive the broker, and its
// threads inherit the caller's signal mask. NULL on failure.
vv_broker *vv_broker_open(const vv_field_setting *setting, const char *socket, pid_t only_pid,
                          vv_error *error);

// Serves until `stop` is readable.
void vv_broker_serve(vv_broker *broker, int stop);

// Packages what it has accepted first. Accepts NULL.
void vv_broker_close(vv_broker *broker);
