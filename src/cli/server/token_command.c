#include <stdio.h>
#include <time.h>

#include "cli/server/commands.h"
#include "server/access/audit.h"
#include "server/http/call.h"

typedef struct {
  const vv_server_arguments *arguments;
  vv_token token;
  vv_secret secret;
  vv_buffer output;  // printed once the transaction has committed
} token_task;

static bool run_task(token_task *task, vv_db_work work, vv_error *error) {
  const vv_server_settings *settings = &task->arguments->settings;
  if (!vv_server_expect_database(settings, error)) return false;
  vv_db_pool *pool = vv_server_open_database(settings, 1, error);
  if (!pool) return false;
  bool is_done = vv_db_pool_transact(pool, work, task, error);
  vv_db_pool_close(pool);
  if (is_done) fputs(vv_buffer_string(&task->output), stdout);
  vv_vec_free(&task->output);
  return is_done;
}

static bool audit(vv_db *db, const char *action, const vv_token *token, vv_error *error) {
  char target[64];
  snprintf(target, sizeof target, "token %s", token->id);
  return vv_audit_write(db, &(vv_audit_entry){action, target, .app = token->app}, error);
}

static bool create(vv_db *db, void *context, vv_error *error) {
  token_task *task = context;
  task->token.id = task->secret.id;
  if (!vv_token_create(db, &task->token, &task->secret, error) ||
      !audit(db, "create", &task->token, error))
    return false;
  vv_buffer_printf(&task->output, "%s\n", task->secret.text);
  return true;
}

bool vv_server_create_token(const vv_server_arguments *arguments, vv_error *error) {
  token_task task = {arguments, .token = {.app = arguments->app, .note = arguments->note}};
  if (!vv_token_scope_parse(arguments->scope, &task.token.scope, error)) {
    return vv_fail(error, "--scope must be upload, read or admin");
  }
  return vv_token_check(&task.token, error) && run_task(&task, create, error);
}

typedef struct {
  char text[16];
} day;

static day day_of(const vv_db_value *ms) {
  day result = {"-"};
  time_t seconds = ms->integer / 1000;
  if (!ms->is_null) strftime(result.text, sizeof result.text, "%F", gmtime(&seconds));
  return result;
}

static void write_table(const vv_db_rows *tokens, vv_buffer *out) {
#define TOKEN_ROW "%-12s  %-6s  %-10s  %-10s  %-24s  %s\n"
  vv_buffer_printf(out, TOKEN_ROW, "id", "scope", "created", "revoked", "app", "note");
  for (size_t i = 0; i < tokens->count; i++) {
    const vv_db_value *row = vv_db_row(tokens, i);
    vv_buffer_printf(out, TOKEN_ROW, row[0].text.data, row[1].text.data, day_of(&row[4]).text,
                     day_of(&row[5]).text, row[2].text.data ?: "(all)", row[3].text.data ?: "-");
  }
#undef TOKEN_ROW
}

static bool list(vv_db *db, void *context, vv_error *error) {
  token_task *task = context;
  const vv_db_rows *tokens = vv_token_list(db, task->arguments->app, error);
  if (!tokens) return false;
  const char *format = task->arguments->format ?: "text";
  if (!strcmp(format, "text")) return write_table(tokens, &task->output), true;
  if (strcmp(format, "json") != 0) return vv_fail(error, "--format must be text or json");
  vv_json_rows(&(vv_json){.out = &task->output, .indent_depth = 1}, NULL, tokens);
  return true;
}

bool vv_server_list_tokens(const vv_server_arguments *arguments, vv_error *error) {
  return run_task(&(token_task){.arguments = arguments}, list, error);
}

static bool revoke_token(vv_db *db, void *context, vv_error *error) {
  const token_task *task = context;
  bool is_known;
  return vv_token_revoke(db, &task->token, &is_known, error) &&
         (is_known || vv_fail(error, "no token has this id; see 'vivace server token list'")) &&
         audit(db, "revoke", &task->token, error);
}

bool vv_server_revoke_token(const vv_server_arguments *arguments, vv_error *error) {
  vv_drop_secrets((char *)arguments->operand);
  return run_task(&(token_task){arguments, .token = {.id = arguments->operand}}, revoke_token,
                  error);
}
