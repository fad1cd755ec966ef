#include <stdio.h>

#include "base/file.h"
#include "base/json_writer.h"
#include "cli/field/commands.h"
#include "wire/field_protocol.h"

static void print_reply(const vv_field_reply *reply, bool wants_json) {
  const char *decision = vv_field_decision_name(reply->decision);
  if (!wants_json) return (void)printf("%s %s\n", decision, reply->text);
  vv_buffer out = {0};
  vv_json json = {.out = &out};
  vv_json_begin_object(&json, NULL);
  vv_json_string(&json, "decision", decision);
  vv_json_string(&json, reply->decision >= VV_FIELD_MERGED ? "package_id" : "reason", reply->text);
  vv_json_end_object(&json);
  puts(vv_buffer_string(&out));
  vv_vec_free(&out);
}

vv_exit_code vv_field_request_file(const vv_field_arguments *arguments) {
  const char *path = strcmp(arguments->file, "-") == 0 ? "/dev/stdin" : arguments->file;
  vv_error error;
  size_t size;
  char *request = vv_file_read(path, VV_FIELD_MAX_REQUEST, &size, &error);
  if (!request) return vv_cli_fail("%s", error.message);
  const vv_field_reply reply = vv_field_exchange(arguments->socket, (vv_text){request, size});
  free(request);
  print_reply(&reply, arguments->wants_json);
  if (reply.decision == VV_FIELD_MALFORMED) return VV_EXIT_USAGE;
  return reply.decision >= VV_FIELD_MERGED ? VV_EXIT_OK : VV_EXIT_FINDING;
}
