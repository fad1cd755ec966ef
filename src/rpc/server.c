#include "rpc/server.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "rpc/access.h"
#include "rpc/endpoints.h"

enum {
  MAX_CLIENTS = 256,
  CLIENT_BUFFER_SIZE = 256 << 10,
  STOP_POLL_US = 1000,
};

static const char NOT_FOUND[] =
    "This is Vivace, serving SQL to Perfetto's Python client: TraceProcessor(addr=...).\n"
    "To see a trace in the Perfetto UI, run 'vivace open'.\n";

// False if the server is stopping.
static bool take_turn(vv_rpc_request *request) {
  vv_rpc_server *server = request->server;
  TEMP_FAILURE_RETRY(sem_wait(&server->turn));
  request->has_turn = true;
  const union MHD_ConnectionInfo *about =
      server->http.MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CONNECTION_FD);
  pthread_mutex_lock(&server->lock);
  server->client = about->connect_fd;
  bool goes_on = !server->is_stopping;
  pthread_mutex_unlock(&server->lock);
  return goes_on;
}

static void end_turn(vv_rpc_server *server) {
  pthread_mutex_lock(&server->lock);
  server->client = -1;
  server->running = NULL;
  pthread_mutex_unlock(&server->lock);
  sem_post(&server->turn);
}

static struct MHD_Response *plain_text(const vv_http *http, const char *text) {
  struct MHD_Response *response =
      http->MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_PERSISTENT);
  if (response) http->MHD_add_response_header(response, "Content-Type", "text/plain");
  return response;
}

static enum MHD_Result begin_piece(vv_rpc_request *request) {
  if (!take_turn(request)) return MHD_NO;
  // Each connection has a thread of its own.
  vv_rpc_begin_piece(&request->server->session, (unsigned)gettid());
  return MHD_YES;
}

static enum MHD_Result begin_request(vv_rpc_server *server, struct MHD_Connection *connection,
                                     const char *path, const char *method, void **state) {
  const vv_http *http = &server->http;
  const char *refusal = vv_rpc_refusal(http, connection, server->origins);
  if (refusal) return vv_http_send(http, connection, MHD_HTTP_FORBIDDEN, plain_text(http, refusal));
  const vv_rpc_endpoint *endpoint = vv_rpc_endpoint_at(path);
  if (!endpoint) {
    return vv_http_send(http, connection, MHD_HTTP_NOT_FOUND, plain_text(http, NOT_FOUND));
  }
  if (!strcmp(method, "OPTIONS")) {
    struct MHD_Response *response = plain_text(http, "");
    if (response) vv_http_share(http, connection, response);
    return vv_http_send(http, connection, MHD_HTTP_OK, response);
  }
  bool is_piece = endpoint->use == VV_RPC_SENDS_PIECE;
  if (strcmp(method, "POST") != 0 && (is_piece || strcmp(method, "GET") != 0)) {
    return vv_http_send(http, connection, MHD_HTTP_METHOD_NOT_ALLOWED,
                        plain_text(http, "Use POST.\n"));
  }
  vv_rpc_request *request = *state = malloc(sizeof *request);
  if (!request) return MHD_NO;
  *request = (vv_rpc_request){server, connection, endpoint, .status = MHD_HTTP_OK};
  return is_piece ? begin_piece(request) : MHD_YES;
}

static void receive(vv_rpc_request *request, vv_text bytes) {
  vv_proto_writer *body = &request->body;
  if (request->endpoint->use == VV_RPC_SENDS_PIECE) {
    vv_rpc_append(&request->server->session, bytes);
  } else if (body->size + bytes.size <= VV_RPC_MAX_BODY_MB << 20) {
    vv_put_raw(body, bytes.data, bytes.size);
  } else {
    body->failed = true;
  }
}

static enum MHD_Result answer(vv_rpc_request *request) {
  const vv_http *http = &request->server->http;
  if (request->endpoint->use == VV_RPC_USES_SESSION && !take_turn(request)) return MHD_NO;
  struct MHD_Response *response = request->endpoint->answer(request);
  if (response) {
    http->MHD_add_response_header(response, "Content-Type", "application/x-protobuf");
    vv_http_share(http, request->connection, response);
  }
  return vv_http_send(http, request->connection, request->status, response);
}

// It is called once for the headers, once for each part of the body, and once more.
static enum MHD_Result handle(void *server, struct MHD_Connection *connection, const char *path,
                              const char *method, __attribute__((unused)) const char *version,
                              const char *part, size_t *part_size, void **state) {
  if (!*state) return begin_request(server, connection, path, method, state);
  if (!*part_size) return answer(*state);
  receive(*state, (vv_text){part, *part_size});
  *part_size = 0;
  return MHD_YES;
}

static void end_request(void *context, __attribute__((unused)) struct MHD_Connection *connection,
                        void **state, enum MHD_RequestTerminationCode how) {
  vv_rpc_server *server = context;
  vv_rpc_request *request = *state;
  if (!request) return;
  *state = NULL;
  vv_results_free(&request->results);
  if (request->endpoint->use == VV_RPC_SENDS_PIECE && how != MHD_REQUEST_TERMINATED_COMPLETED_OK) {
    vv_rpc_abandon(&server->session);
  }
  if (request->has_turn) end_turn(server);
  vv_proto_free(&request->body);
  free(request);
}

bool vv_rpc_start(vv_rpc_server *server, int listener, vv_error *error) {
  sem_init(&server->turn, 0, 1);
  pthread_mutex_init(&server->lock, NULL);
  server->client = -1;
  if (!vv_rpc_connection(&server->session, error) || !vv_http_load(&server->http, error)) {
    close(listener);
    return false;
  }
  // There is no timeout: the stock client keeps its connection, and does not make another.
  server->daemon = server->http.MHD_start_daemon(
      MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
      handle, server, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_NOTIFY_COMPLETED, end_request,
      server, MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CLIENTS,
      MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CLIENT_BUFFER_SIZE, MHD_OPTION_END);
  return server->daemon || vv_fail(error, "cannot start the HTTP server");
}

bool vv_rpc_watch(vv_rpc_server *server) {
  pthread_mutex_lock(&server->lock);
  struct pollfd client = {server->client, POLLRDHUP, 0};
  if (server->is_stopping && client.fd >= 0) shutdown(client.fd, SHUT_RDWR);
  if (server->running && poll(&client, 1, 0) > 0) vv_sql_interrupt(server->running);
  pthread_mutex_unlock(&server->lock);
  return client.fd >= 0;
}

void vv_rpc_stop(vv_rpc_server *server) {
  pthread_mutex_lock(&server->lock);
  server->is_stopping = true;
  pthread_mutex_unlock(&server->lock);
  while (vv_rpc_watch(server)) usleep(STOP_POLL_US);
  if (server->daemon) server->http.MHD_stop_daemon(server->daemon);
  vv_rpc_clear(&server->session);
  sem_destroy(&server->turn);
  pthread_mutex_destroy(&server->lock);
}
