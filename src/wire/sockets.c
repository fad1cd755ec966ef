#include "wire/sockets.h"

#include <errno.h>
#include <limits.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

const char *vv_socket_choose(vv_port port, const char *setting, bool has_folder) {
  bool produces = port == VV_PRODUCER_PORT;
  if (setting && *setting) return setting;
#ifdef __ANDROID__
  (void)has_folder;
  return produces ? "/dev/socket/traced_producer" : "/dev/socket/traced_consumer";
#else
  if (!has_folder) return produces ? "/tmp/perfetto-producer" : "/tmp/perfetto-consumer";
  return produces ? VV_SOCKET_FOLDER "/traced-producer.sock"
                  : VV_SOCKET_FOLDER "/traced-consumer.sock";
#endif
}

// A program with more privilege than its user must not send its events where that user says.
const char *vv_socket_setting(vv_port port) {
  const char *name =
      port == VV_PRODUCER_PORT ? VV_PRODUCER_SOCKET_VARIABLE : VV_CONSUMER_SOCKET_VARIABLE;
  const char *setting = getauxval(AT_SECURE) ? NULL : getenv(name);
  return setting ? setting : "";
}

const char *vv_socket_path(vv_port port) {
  const char *setting = vv_socket_setting(port);
  return vv_socket_choose(port, setting, !*setting && !access(VV_SOCKET_FOLDER, X_OK));
}

socklen_t vv_socket_address(const char *path, struct sockaddr_un *address) {
  size_t size = strlen(path);
  if (!size || size >= sizeof address->sun_path) return 0;
  *address = (struct sockaddr_un){.sun_family = AF_UNIX};
  memcpy(address->sun_path, path, size);
  if (*path == '@') address->sun_path[0] = '\0';
  return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + size + (*path != '@'));
}

static bool is_trusted_user(uid_t uid) { return !uid || uid == geteuid(); }

// Whether only root could have made the socket's folder, and only its owner can write there. The
// path must hold no link, since that could lead anywhere.
static bool is_in_granted_folder(const char *path) {
#ifdef __ANDROID__
  // An app may connect there, but not look.
  if (!strncmp(path, "/dev/socket/traced_", strlen("/dev/socket/traced_"))) return true;
#endif
  char folder[sizeof(struct sockaddr_un)];
  snprintf(folder, sizeof folder, "%s", path);
  int level = 0;
  for (char *slash; *folder == '/' && (slash = strrchr(folder, '/')); level++) {
    struct stat status;
    *slash = '\0';
    if (lstat(*folder ? folder : "/", &status) || status.st_mode & (S_IWGRP | S_IWOTH))
      return false;
    if (level && status.st_uid) return false;
  }
  return level;
}

static int refuse(const char *path, uid_t uid, vv_error *error) {
  vv_fail(error, "%s belongs to user %u, who is neither root nor you", path, (unsigned)uid);
  return -1;
}

static int fail_to_connect(const char *path, int fd, vv_error *error) {
  vv_fail(error, "cannot reach a tracing service at %s: %s", path, strerror(errno));
  if (fd >= 0) close(fd);
  return -1;
}

int vv_socket_connect(const char *path, vv_error *error) {
  struct sockaddr_un address;
  socklen_t size = vv_socket_address(path, &address);
  errno = ENAMETOOLONG;
  if (!size) return fail_to_connect(path, -1, error);
  // A stranger's socket is not even tried, since it could keep the caller waiting.
  struct stat status = {0};
  if (*path != '@' && lstat(path, &status) && errno != EACCES) {
    return fail_to_connect(path, -1, error);
  }
  bool is_granted = is_in_granted_folder(path);
  if (!is_granted && !is_trusted_user(status.st_uid)) return refuse(path, status.st_uid, error);

  const struct timeval timeout = {.tv_sec = VV_SEND_TIMEOUT_MS / 1000};
  struct ucred peer;
  int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout) ||
      connect(fd, (struct sockaddr *)&address, size) ||
      getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer})) {
    return fail_to_connect(path, fd, error);
  }
  if (is_granted || is_trusted_user(peer.uid)) return fd;
  close(fd);
  return refuse(path, peer.uid, error);
}
