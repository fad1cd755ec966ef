#include "daemon/listener.h"

#include <errno.h>
#include <grp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_GROUPS = 4096 };

static bool find_group(const char *name, gid_t *id, vv_error *error) {
  const struct group *group = getgrnam(name);
  if (group) *id = group->gr_gid;
  return group || vv_fail(error, "there is no group '%s'", name);
}

static int new_socket(void) {
  return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

static bool remove_if_stale(const struct sockaddr_un *address, socklen_t size, vv_error *error) {
  const char *path = address->sun_path;
  struct stat status;
  if (!*path || lstat(path, &status)) return true;
  if (!S_ISSOCK(status.st_mode)) return vv_fail(error, "%s is there, and is no socket", path);
  int probe = new_socket();
  bool is_stale = connect(probe, (const struct sockaddr *)address, size) && errno == ECONNREFUSED;
  close(probe);
  if (!is_stale) return vv_fail(error, "another service is listening on %s", path);
  return !unlink(path) || vv_fail(error, "cannot replace %s: %s", path, strerror(errno));
}

// Nobody can connect before the listen, so the file is never open to too many.
static bool set_permissions(vv_listener *listener) {
  const char *path = listener->address.sun_path;
  struct stat status;
  if (!*path) return true;
  if (lstat(path, &status)) return false;
  listener->inode = status.st_ino;
  if (listener->port == VV_PRODUCER_PORT) return !chmod(path, 0666);
  if (listener->group == VV_NO_GROUP) return !chmod(path, 0600);
  return !lchown(path, (uid_t)-1, listener->group) && !chmod(path, 0660);
}

bool vv_listener_open(vv_listener *listener, vv_port port, const char *path, const char *group,
                      vv_error *error) {
  *listener = (vv_listener){.socket = -1, .port = port, .group = VV_NO_GROUP};
  socklen_t size = vv_socket_address(path, &listener->address);
  if (!size) {
    return vv_fail(error, "'%s': a socket's path must have 1 to %zu bytes", path,
                   sizeof listener->address.sun_path - 1);
  }
  if (group && !find_group(group, &listener->group, error)) return false;
  if (!remove_if_stale(&listener->address, size, error)) return false;
  listener->socket = new_socket();
  if (listener->socket < 0 || bind(listener->socket, (struct sockaddr *)&listener->address, size) ||
      !set_permissions(listener) || listen(listener->socket, SOMAXCONN)) {
    return vv_fail(error, "cannot listen on %s: %s", path, strerror(errno));
  }
  return true;
}

void vv_listener_close(vv_listener *listener) {
  struct stat status;
  const char *path = listener->address.sun_path;
  if (listener->inode && !lstat(path, &status) && status.st_ino == listener->inode) unlink(path);
  if (listener->socket >= 0) close(listener->socket);
}

static bool is_in_group(int socket, gid_t group) {
  gid_t groups[MOST_GROUPS];
  socklen_t size = sizeof groups;
  if (getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, groups, &size)) return false;
  for (size_t i = 0; i < size / sizeof *groups; i++) {
    if (groups[i] == group) return true;
  }
  return false;
}

// An abstract socket has no file, and so no permissions but these.
static bool admits(const vv_listener *listener, int socket, const struct ucred *peer) {
  if (listener->port == VV_PRODUCER_PORT || !peer->uid || peer->uid == geteuid()) return true;
  return listener->group != VV_NO_GROUP &&
         (peer->gid == listener->group || is_in_group(socket, listener->group));
}

int vv_listener_accept(const vv_listener *listener, struct ucred *peer) {
  int socket = accept4(listener->socket, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
  if (socket < 0) return -1;
  if (!getsockopt(socket, SOL_SOCKET, SO_PEERCRED, peer, &(socklen_t){sizeof *peer}) &&
      admits(listener, socket, peer)) {
    return socket;
  }
  close(socket);
  return -1;
}
