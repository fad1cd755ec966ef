#include "probes/ftrace/tracefs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/mount.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"

#define INSTANCE_PREFIX "vivace-"

static const ino_t FIRST_PID_NAMESPACE = 0xeffffffc;

// Removes the instances of `owner` and of processes that have ended; false if one of the first has
// to stay, because a program still has its marker open.
static bool sweep(const char *root, pid_t owner) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/instances", root);
  DIR *instances = opendir(path);
  if (!instances) return true;
  bool swept = true;
  for (const struct dirent *entry; (entry = readdir(instances));) {
    vv_text name = vv_text_of(entry->d_name);
    int64_t pid, serial;
    bool is_ours = vv_text_consume(&name, INSTANCE_PREFIX) && vv_text_consume_int(&name, &pid) &&
                   vv_text_consume(&name, ".") && vv_text_to_int(name, &serial) && pid > 0;
    if (!is_ours || (pid != owner && (!kill((pid_t)pid, 0) || errno != ESRCH))) continue;
    if (!unlinkat(dirfd(instances), entry->d_name, AT_REMOVEDIR) || errno != EBUSY) continue;
    snprintf(path, sizeof path, "%s/events/enable", entry->d_name);
    int events = openat(dirfd(instances), path, O_WRONLY | O_CLOEXEC);
    (void)!write(events, "0", 1);
    close(events);
    swept &= pid != owner;
  }
  closedir(instances);
  return swept;
}

// It keeps none of the owner's files open, and outlives a signal to the owner's group.
_Noreturn static void be_janitor(const char *root, pid_t owner, int owner_is_alive) {
  setsid();
  prctl(PR_SET_NAME, "vivace-janitor");
  signal(SIGTERM, SIG_IGN);
  if (chdir(root) || dup2(owner_is_alive, STDIN_FILENO) < 0) _exit(1);
  closefrom(STDIN_FILENO + 1);
  for (char byte; read(STDIN_FILENO, &byte, 1) < 0 && errno == EINTR;) continue;
  for (useconds_t pause = 10000; !sweep(".", owner); pause = VV_MIN(pause * 2, 900000)) {
    usleep(pause);
  }
  _exit(0);
}

// Forking twice keeps it from being our child.
static bool start_janitor(vv_tracefs *tracefs, vv_error *error) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC)) return vv_fail(error, "pipe: %s", strerror(errno));
  tracefs->janitor_fd = ends[1];
  pid_t owner = getpid(), child = fork();
  if (!child && !fork()) be_janitor(tracefs->root, owner, ends[0]);
  if (!child) _exit(0);
  if (child < 0) vv_fail(error, "fork: %s", strerror(errno));
  close(ends[0]);
  if (child > 0) waitpid(child, NULL, 0);
  return child > 0;
}

static bool mount_privately(vv_tracefs *tracefs, vv_error *error) {
  int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
  if (context >= 0 && !syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0)) {
    tracefs->mount_fd = (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
  }
  int cause = errno;
  if (context >= 0) close(context);
  snprintf(tracefs->root, sizeof tracefs->root, "/proc/%d/fd/%d", getpid(), tracefs->mount_fd);
  if (tracefs->mount_fd >= 0) return true;
  if (cause == ENODEV) return vv_fail(error, "this kernel has no tracefs");
  if (geteuid()) return vv_fail(error, "ftrace needs root");
  return vv_fail(error, "tracefs is not mounted, and mounting it failed: %s", strerror(cause));
}

// Not libtracefs's search, which mounts it for everyone.
static bool find_root(vv_tracefs *tracefs, vv_error *error) {
  static const char *const PLACES[] = {"/sys/kernel/tracing", "/sys/kernel/debug/tracing"};
  for (size_t i = 0; i < VV_LENGTH(PLACES); i++) {
    char instances[PATH_MAX];
    struct statfs found;
    snprintf(instances, sizeof instances, "%s/instances", PLACES[i]);
    if (!statfs(instances, &found) && found.f_type == TRACEFS_MAGIC && !access(instances, W_OK)) {
      snprintf(tracefs->root, sizeof tracefs->root, "%s", PLACES[i]);
      return true;
    }
  }
  return mount_privately(tracefs, error);
}

bool vv_tracefs_open(vv_tracefs *tracefs, vv_error *error) {
  *tracefs = (vv_tracefs){.mount_fd = -1, .janitor_fd = -1};
  struct stat pids;
  if (!stat("/proc/self/ns/pid", &pids) && pids.st_ino != FIRST_PID_NAMESPACE) {
    return vv_fail(error, "ftrace does not know the thread ids of this container's PID namespace");
  }
  if (find_root(tracefs, error) && start_janitor(tracefs, error)) {
    tracefs_set_loglevel(TEP_LOG_NONE);
    tracefs_set_tracing_dir(tracefs->root);
    return true;
  }
  vv_tracefs_close(tracefs);
  return false;
}

void vv_tracefs_close(vv_tracefs *tracefs) {
  tracefs_set_tracing_dir(NULL);
  if (tracefs->mount_fd >= 0) close(tracefs->mount_fd);
  if (tracefs->janitor_fd >= 0) close(tracefs->janitor_fd);
}

// libtracefs would take over, with its settings, what an earlier process with our pid has left.
static struct tracefs_instance *create_new_instance(vv_tracefs *tracefs) {
  for (;;) {
    char name[64];
    snprintf(name, sizeof name, INSTANCE_PREFIX "%d.%u", getpid(), ++tracefs->instances_made);
    struct tracefs_instance *instance = tracefs_instance_create(name);
    if (!instance || tracefs_instance_is_new(instance)) return instance;
    tracefs_instance_free(instance);
  }
}

struct tracefs_instance *vv_tracefs_add_instance(vv_tracefs *tracefs, vv_error *error) {
  sweep(tracefs->root, 0);
  struct tracefs_instance *instance = create_new_instance(tracefs);
  if (instance) {
    tracefs_trace_off(instance);
  } else {
    vv_fail(error, "cannot make an ftrace instance: %s", strerror(errno));
  }
  return instance;
}

// One whose marker is still open is left to the janitor, idle and empty.
void vv_tracefs_remove_instance(struct tracefs_instance *instance) {
  if (tracefs_instance_destroy(instance)) {
    tracefs_instance_file_write(instance, "events/enable", "0");
    tracefs_instance_file_write(instance, "options/copy_trace_marker", "0");
    tracefs_instance_file_write(instance, "buffer_size_kb", "1");
  }
  tracefs_instance_free(instance);
}
