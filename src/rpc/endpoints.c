#include "rpc/endpoints.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "sql/lexer.h"
#include "vivace/export.h"
#include "wire/fields/rpc.h"

enum { SEND_SIZE = 128 << 10 };

// Takes over the message.
static struct MHD_Response *reply(vv_rpc_request *request, vv_proto_writer *message) {
  struct MHD_Response *response = NULL;
  if (!message->failed) {
    response = request->server->http.MHD_create_response_from_buffer(message->size, message->data,
                                                                     MHD_RESPMEM_MUST_COPY);
  }
  vv_proto_free(message);
  return response;
}

static struct MHD_Response *reply_empty(vv_rpc_request *request) {
  return reply(request, &(vv_proto_writer){0});
}

// Clients look for errors in the message, and not at the status.
static struct MHD_Response *reply_error(vv_rpc_request *request, uint32_t field,
                                        const char *cause) {
  vv_proto_writer message = {0};
  vv_put_string(&message, field, cause);
  return reply(request, &message);
}

// The session's connection, which from now on is interrupted if the client goes.
static vv_sql *use_connection(vv_rpc_request *request) {
  vv_rpc_server *server = request->server;
  vv_sql *sql = vv_rpc_connection(&server->session, &request->failure);
  pthread_mutex_lock(&server->lock);
  server->running = sql;
  pthread_mutex_unlock(&server->lock);
  return sql;
}

static struct MHD_Response *answer_status(vv_rpc_request *request) {
  vv_rpc_server *server = request->server;
  vv_proto_writer message = {0};
  pthread_mutex_lock(&server->lock);
  vv_put_string(&message, VV_RPC_STATUS_TRACE_NAME, server->trace_name);
  pthread_mutex_unlock(&server->lock);
  vv_put_string(&message, VV_RPC_STATUS_VERSION, "Vivace " VIVACE_VERSION);
  vv_put_varint(&message, VV_RPC_STATUS_API_VERSION, VV_RPC_API_VERSION);
  return reply(request, &message);
}

static struct MHD_Response *answer_piece(vv_rpc_request *request) {
  vv_rpc_server *server = request->server;
  bool is_trace = vv_rpc_end_piece(&server->session, &request->failure);
  pthread_mutex_lock(&server->lock);
  server->trace_name = is_trace ? "Unnamed trace" : NULL;
  pthread_mutex_unlock(&server->lock);
  return reply_error(request, VV_RPC_PARSE_ERROR, is_trace ? NULL : request->failure.message);
}

static struct MHD_Response *answer_end_of_file(vv_rpc_request *request) {
  vv_rpc_end_upload(&request->server->session);
  return reply_empty(request);
}

static struct MHD_Response *answer_restore(vv_rpc_request *request) {
  vv_rpc_disconnect(&request->server->session);
  return reply_empty(request);
}

static ssize_t send_results(void *context, __attribute__((unused)) uint64_t offset, char *bytes,
                            size_t size) {
  vv_results *results = context;
  size_t count = vv_results_read(results, bytes, size);
  if (count) return (ssize_t)count;
  return results->message.failed ? MHD_CONTENT_READER_END_WITH_ERROR
                                 : MHD_CONTENT_READER_END_OF_STREAM;
}

static struct MHD_Response *answer_query(vv_rpc_request *request) {
  vv_text statements = vv_proto_find(vv_proto_written(&request->body), VV_RPC_QUERY_SQL).bytes;
  vv_sql *sql = NULL;
  if (request->body.failed) {
    vv_fail(&request->failure, "the SQL is larger than the limit of %d MB", VV_RPC_MAX_BODY_MB);
  } else if (!statements.data) {
    vv_fail(&request->failure, "the body is not a QueryArgs message with SQL in it");
  } else if (!vv_sql_peek_token(statements).size) {
    vv_fail(&request->failure, "the SQL holds no statement");
  } else {
    sql = use_connection(request);
  }
  if (!sql) return reply_error(request, VV_RPC_RESULT_ERROR, request->failure.message);
  vv_results *results = &request->results;
  vv_results_start(results, sql, statements);
  if (!results->query) return reply(request, &results->message);
  return request->server->http.MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, SEND_SIZE,
                                                                 send_results, results, NULL);
}

// Returns a file that has no name, or -1.
static int export_to_file(vv_sql *sql, vv_error *error) {
  char folder[PATH_MAX], path[PATH_MAX + 16];
  snprintf(folder, sizeof folder, "%s/vivace-XXXXXX", getenv("TMPDIR") ?: "/var/tmp");
  if (!mkdtemp(folder)) {
    vv_fail(error, "%s: %s", folder, strerror(errno));
    return -1;
  }
  snprintf(path, sizeof path, "%s/export.db", folder);
  int fd = -1;
  if (vv_sql_export(sql, path, NULL, error) && (fd = open(path, O_RDONLY | O_CLOEXEC)) < 0) {
    vv_fail(error, "%s: %s", path, strerror(errno));
  }
  unlink(path);
  rmdir(folder);
  return fd;
}

// The stock client saves any body as the export, so the only way to make it raise an error is to
// break off after the message.
static ssize_t send_and_break_off(void *context, uint64_t offset, char *bytes, size_t size) {
  const vv_error *failure = context;
  size = VV_MIN(size, strlen(failure->message) - offset);
  memcpy(bytes, failure->message + offset, size);
  return size ? (ssize_t)size : MHD_CONTENT_READER_END_WITH_ERROR;
}

static struct MHD_Response *answer_export(vv_rpc_request *request) {
  const vv_http *http = &request->server->http;
  uint64_t format = vv_proto_find(vv_proto_written(&request->body), VV_RPC_EXPORT_FORMAT).value;
  if (format == VV_RPC_EXPORT_FORMAT_SQLITE) {
    vv_sql *sql = use_connection(request);
    int fd = sql ? export_to_file(sql, &request->failure) : -1;
    if (fd >= 0) return http->MHD_create_response_from_fd64((uint64_t)lseek(fd, 0, SEEK_END), fd);
    request->status = MHD_HTTP_INTERNAL_SERVER_ERROR;
  } else {
    vv_fail(&request->failure, "Vivace exports only to SQLite");
    request->status = MHD_HTTP_NOT_IMPLEMENTED;
  }
  request->server->session.host.warn(request->failure.message);
  return http->MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, sizeof request->failure,
                                                 send_and_break_off, &request->failure, NULL);
}

static struct MHD_Response *refuse_metric(vv_rpc_request *request) {
  return reply_error(request, VV_RPC_METRIC_ERROR,
                     "Vivace has no v1 metrics; use SQL, or 'vivace analyze --format json'");
}

static struct MHD_Response *refuse_summary(vv_rpc_request *request) {
  return reply_error(request, VV_RPC_SUMMARY_ERROR, "Vivace has no trace summaries; use SQL");
}

static struct MHD_Response *refuse_metatrace(vv_rpc_request *request) {
  return reply_error(request, VV_RPC_METATRACE_ERROR, "Vivace does not trace itself");
}

const vv_rpc_endpoint *vv_rpc_endpoint_at(const char *path) {
  static const vv_rpc_endpoint ENDPOINTS[] = {
      {"/status", VV_RPC_USES_NOTHING, answer_status},
      {"/parse", VV_RPC_SENDS_PIECE, answer_piece},
      {"/notify_eof", VV_RPC_USES_SESSION, answer_end_of_file},
      {"/query", VV_RPC_USES_SESSION, answer_query},
      {"/restore_initial_tables", VV_RPC_USES_SESSION, answer_restore},
      {"/export", VV_RPC_USES_SESSION, answer_export},
      {"/compute_metric", VV_RPC_USES_NOTHING, refuse_metric},
      {"/trace_summary", VV_RPC_USES_NOTHING, refuse_summary},
      {"/enable_metatrace", VV_RPC_USES_NOTHING, reply_empty},
      {"/disable_and_read_metatrace", VV_RPC_USES_NOTHING, refuse_metatrace},
  };
  for (size_t i = 0; i < VV_LENGTH(ENDPOINTS); i++) {
    if (!strcmp(path, ENDPOINTS[i].path)) return &ENDPOINTS[i];
  }
  return NULL;
}
