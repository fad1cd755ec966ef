// The commands of vivace-field.
#pragma once

#include "cli/cli.h"
#include "field/policy.h"

// What the options said; each command takes some of them.
typedef struct {
  const char *policy_path, *socket, *consumer_socket, *file;
  bool now, watch, wants_json;
  vv_policy *policy;
} vv_field_arguments;

vv_exit_code vv_field_broker(const vv_field_arguments *arguments);
vv_exit_code vv_field_request_file(const vv_field_arguments *arguments);
vv_exit_code vv_field_status(const vv_field_arguments *arguments);
vv_exit_code vv_field_upload(const vv_field_arguments *arguments);
