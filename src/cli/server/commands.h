// The subcommands of vivace server.
#pragma once

#include "cli/cli.h"
#include "server/server.h"

typedef struct {
  vv_server_settings settings;
  const char *scope, *app, *note, *format;
  const char *operand;
} vv_server_arguments;

bool vv_server_run(const vv_server_arguments *arguments, vv_error *error);
bool vv_server_work(const vv_server_arguments *arguments, vv_error *error);
bool vv_server_create_token(const vv_server_arguments *arguments, vv_error *error);
bool vv_server_list_tokens(const vv_server_arguments *arguments, vv_error *error);
bool vv_server_revoke_token(const vv_server_arguments *arguments, vv_error *error);
bool vv_server_list_keys(const vv_server_arguments *arguments, vv_error *error);
bool vv_server_add_key(const vv_server_arguments *arguments, vv_error *error);
bool vv_server_rotate_key(const vv_server_arguments *arguments, vv_error *error);
bool vv_server_drop_key(const vv_server_arguments *arguments, vv_error *error);
bool vv_server_move_data(const vv_server_arguments *arguments, vv_error *error);
