#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/deadline.h"
#include "daemon/host_state.h"
#include "daemon/session.h"

enum {
  EVENTS_PER_ROUND = 64,
  FILES_PER_CONNECTION = 3,  // its socket, its memory, and one that it has passed
  OTHER_FILES = 192,
  MOST_CONNECTIONS = 8192,
  KEPT_FOR_CONSUMERS = 32,
  GRACE_MS = 20000,
};

void vv_host_log(const vv_host *host, const char *format, ...) {
  char message[sizeof(vv_error) + 128];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  if (host->log) host->log(message);
}

void vv_host_wake(vv_host *host) { eventfd_write(host->wakeup, 1); }

void vv_host_lock(vv_host *host) { pthread_mutex_lock(&host->lock); }

void vv_host_unlock(vv_host *host) {
  vv_host_wake(host);
  pthread_mutex_unlock(&host->lock);
}

vv_service *vv_host_service(vv_host *host) { return &host->service; }

static bool watch(const vv_host *host, int operation, int fd, uint32_t events, void *subject) {
  return !epoll_ctl(host->epoll, operation, fd, &(struct epoll_event){events, {.ptr = subject}});
}

// No user but the host's own can take more than a share, or the room of the consumers.
static bool has_room_for(const vv_host *host, vv_port port, uid_t uid) {
  size_t all = 0, own = 0;
  for (const vv_connection *each = host->connections; each; each = each->next) {
    all++;
    own += each->uid == uid;
  }
  if (port == VV_CONSUMER_PORT) return all < host->most_connections + KEPT_FOR_CONSUMERS;
  return all < host->most_connections && (uid == geteuid() || own < host->most_connections / 4);
}

static void accept_connection(vv_host *host, const vv_listener *listener) {
  const vv_port_calls *calls =
      listener->port == VV_PRODUCER_PORT ? &vv_producer_port_calls : &vv_consumer_port_calls;
  struct ucred peer;
  int socket = vv_listener_accept(listener, &peer);
  if (socket < 0) return;
  vv_connection *connection =
      has_room_for(host, listener->port, peer.uid) ? calloc(1, calls->size) : NULL;
  if (!connection) {
    close(socket);
    return;
  }
  *connection = (vv_connection){.host = host,
                                .calls = calls,
                                .socket = socket,
                                .pid = peer.pid,
                                .uid = peer.uid,
                                .inbox.passed_fd = -1,
                                .fd_to_pass = -1,
                                .next = host->connections};
  host->connections = connection;
}

static void handle_event(vv_host *host, const struct epoll_event *event) {
  if (!event->data.ptr) {
    eventfd_read(host->wakeup, &(eventfd_t){0});
    return;
  }
  for (size_t i = 0; i < host->listener_count; i++) {
    if (event->data.ptr != &host->listeners[i]) continue;
    accept_connection(host, &host->listeners[i]);
    return;
  }
  if (event->events & ~EPOLLOUT) vv_connection_read(event->data.ptr);
}

static void close_dropped(vv_host *host) {
  for (vv_connection **link = &host->connections, *connection; (connection = *link);) {
    if (!connection->is_closing) {
      link = &connection->next;
      continue;
    }
    *link = connection->next;
    connection->calls->close(connection);
    // A child that has been forked and has not yet run its program would keep it watched.
    watch(host, EPOLL_CTL_DEL, connection->socket, 0, NULL);
    close(connection->socket);
    vv_inbox_free(&connection->inbox);
    vv_proto_free(&connection->outbox);
    free(connection);
  }
}

static void settle(vv_host *host, vv_connection *connection) {
  if (connection->calls->settle) connection->calls->settle(connection);
  if (vv_connection_backlog(connection)) {
    vv_connection_write(connection);
    if (connection->calls->port == VV_CONSUMER_PORT) pthread_cond_broadcast(&host->changed);
  }
  uint32_t wanted =
      (connection->is_held ? 0 : EPOLLIN) | (vv_connection_backlog(connection) ? EPOLLOUT : 0);
  int operation = !wanted ? EPOLL_CTL_DEL : connection->watched ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
  if (wanted != connection->watched &&
      !watch(host, operation, connection->socket, wanted, connection)) {
    vv_connection_drop(connection, strerror(errno));
  }
  connection->watched = wanted;
  if (connection->is_closing) vv_host_wake(host);
}

// Returns when the next round is due.
static uint64_t finish_round(vv_host *host) {
  for (vv_connection *each = host->connections; each; each = each->next) {
    if (each->is_held) vv_connection_read(each);
  }
  close_dropped(host);
  uint64_t deadline = vv_sessions_tick(host);
  for (vv_connection *each = host->connections; each; each = each->next) settle(host, each);
  return deadline;
}

static int milliseconds_until(uint64_t deadline) {
  uint64_t now = vv_awake_time();
  return deadline <= now ? 0 : (int)VV_MIN((deadline - now) / VV_NS_PER_MS + 1, INT_MAX);
}

static void *serve(void *argument) {
  vv_host *host = argument;
  struct epoll_event events[EVENTS_PER_ROUND];
  pthread_setname_np(pthread_self(), "vivace-service");
  pthread_mutex_lock(&host->lock);
  for (;;) {
    uint64_t deadline = finish_round(host);
    if (host->is_ending && !host->sessions) break;
    pthread_mutex_unlock(&host->lock);
    int count = epoll_wait(host->epoll, events, EVENTS_PER_ROUND, milliseconds_until(deadline));
    pthread_mutex_lock(&host->lock);
    for (int i = 0; i < count; i++) handle_event(host, &events[i]);
  }
  for (vv_connection *each = host->connections; each; each = each->next) each->is_closing = true;
  close_dropped(host);
  while (host->session_threads) pthread_cond_wait(&host->changed, &host->lock);
  pthread_mutex_unlock(&host->lock);
  return NULL;
}

static bool listen_on(vv_host *host, vv_port port, vv_text path, const char *group,
                      vv_error *error) {
  if (host->listener_count == VV_MAX_LISTENERS) return vv_fail(error, "too many sockets");
  char string[PATH_MAX];
  snprintf(string, sizeof string, "%.*s", VV_TEXT_ARGS(path));
  vv_listener *listener = &host->listeners[host->listener_count++];
  return vv_listener_open(listener, port, string, group, error) &&
         (watch(host, EPOLL_CTL_ADD, listener->socket, EPOLLIN, listener) ||
          vv_fail(error, "%s: %s", string, strerror(errno)));
}

static bool open_host(vv_host *host, const vv_host_options *options, vv_error *error) {
  struct rlimit files;
  host->epoll = epoll_create1(EPOLL_CLOEXEC);
  host->wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (!watch(host, EPOLL_CTL_ADD, host->wakeup, EPOLLIN, NULL) ||
      getrlimit(RLIMIT_NOFILE, &files)) {
    return vv_fail(error, "cannot start the service: %s", strerror(errno));
  }
  size_t spare = VV_MAX(files.rlim_cur, 2 * OTHER_FILES) - OTHER_FILES;
  host->most_connections = VV_MIN(spare / FILES_PER_CONNECTION, MOST_CONNECTIONS);
  bool listening = listen_on(host, VV_CONSUMER_PORT, vv_text_of(options->consumer_socket),
                             options->group, error);
  for (vv_text rest = vv_text_of(options->producer_socket); listening && rest.data;) {
    listening = listen_on(host, VV_PRODUCER_PORT, vv_text_split(&rest, ','), NULL, error);
  }
  return listening;
}

vv_host *vv_host_create(const vv_host_options *options, vv_error *error) {
  vv_host *host = malloc(sizeof *host);
  if (!host) {
    vv_fail(error, "out of memory");
    return NULL;
  }
  *host = (vv_host){
      .log = options->log, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
  if (open_host(host, options, error)) return host;
  vv_host_destroy(host);
  return NULL;
}

bool vv_host_start(vv_host *host, vv_error *error) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  int cause = pthread_create(&host->thread, NULL, serve, host);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  host->has_thread = !cause;
  return !cause || vv_fail(error, "cannot start the service: %s", strerror(cause));
}

void vv_host_destroy(vv_host *host) {
  if (!host) return;
  if (host->has_thread) {
    vv_host_lock(host);
    host->is_ending = true;
    host->ends_by = vv_after_ms(GRACE_MS);
    vv_host_unlock(host);
    pthread_join(host->thread, NULL);
  }
  for (size_t i = 0; i < host->listener_count; i++) vv_listener_close(&host->listeners[i]);
  if (host->epoll >= 0) close(host->epoll);
  if (host->wakeup >= 0) close(host->wakeup);
  vv_service_free(&host->service);
  free(host);
}
