#include "record/watch.h"

#include <errno.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/deadline.h"
#include "base/vec.h"
#include "probes/procfs/status.h"

enum { MOMENT_MS = 200, GRACE_MS = 3000 };

bool vv_watch_open(vv_watch *watch, vv_error *error) {
  *watch = (vv_watch){.stop_at = VV_NEVER};
  sigset_t handled;
  struct sigaction hangup;
  sigemptyset(&handled);
  sigaddset(&handled, SIGINT);
  sigaddset(&handled, SIGTERM);
  sigaddset(&handled, SIGCHLD);
  sigaction(SIGHUP, NULL, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaddset(&handled, SIGHUP);
  signal(SIGCHLD, SIG_DFL);
  watch->signals = signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK);
  // A write that fails is reported instead.
  sigaddset(&handled, SIGPIPE);
  sigaddset(&handled, SIGXFSZ);
  sigprocmask(SIG_BLOCK, &handled, &watch->first_mask);
  return watch->signals >= 0 || vv_fail(error, "signalfd: %s", strerror(errno));
}

void vv_watch_close(vv_watch *watch) { close(watch->signals); }

static bool is_overridden(const char *entry, const char *const *variables) {
  for (; variables && *variables; variables++) {
    if (!strncmp(entry, *variables, strcspn(*variables, "=") + 1)) return true;
  }
  return false;
}

pid_t vv_watch_spawn(const vv_watch *watch, char *const *argv, const char *const *variables,
                     const posix_spawn_file_actions_t *actions, short flags) {
  VV_VEC(const char *) environment = {0};
  for (char **entry = environ; *entry; entry++) {
    if (!is_overridden(*entry, variables)) vv_vec_push(&environment, *entry);
  }
  for (; variables && *variables; variables++) vv_vec_push(&environment, *variables);
  vv_vec_push(&environment, NULL);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &watch->first_mask);
  posix_spawnattr_setflags(&attributes, (short)(POSIX_SPAWN_SETSIGMASK | flags));
  pid_t pid;
  int cause = posix_spawnp(&pid, argv[0], actions, &attributes, argv, (char **)environment.items);
  posix_spawnattr_destroy(&attributes);
  vv_vec_free(&environment);
  errno = cause;
  return cause ? 0 : pid;
}

bool vv_watch_run(vv_watch *watch, char *const *command, const char *const *variables,
                  bool keeps_off_stdout, vv_error *error) {
  // Its children come to us when their parents end.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (keeps_off_stdout) posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  watch->name = command[0];
  watch->command = vv_watch_spawn(watch, command, variables, &actions, 0);
  watch->has_children = watch->command;
  if (!watch->command) vv_fail(error, "cannot run %s: %s", command[0], strerror(errno));
  posix_spawn_file_actions_destroy(&actions);
  return watch->command;
}

typedef struct {
  int signal;
  bool found;
} child_search;

// A child that has left our session is a daemon, which may never end.
static void visit_process(uint32_t pid, void *context) {
  child_search *search = context;
  siginfo_t state;
  if (getsid((pid_t)pid) != getsid(0) || waitid(P_PID, pid, &state, WEXITED | WNOHANG | WNOWAIT)) {
    return;
  }
  search->found = true;
  kill((pid_t)pid, search->signal);
}

// With signal 0 it only tells whether there are any.
static bool signal_children(int signal) {
  child_search search = {signal, false};
  siginfo_t state;
  if (!waitid(P_ALL, 0, &state, WEXITED | WNOHANG | WNOWAIT)) {
    vv_each_task("/proc", visit_process, &search);
  }
  return search.found;
}

static void stop_within(vv_watch *watch, uint64_t ns) {
  uint64_t time = vv_awake_time() + ns;
  watch->stop_at = VV_MIN(watch->stop_at, time);
}

static void reap(vv_watch *watch) {
  int status;
  for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
    if (pid != watch->command) continue;
    watch->command = 0;
    watch->status = watch->interrupts ? 0 : status;
  }
  if (watch->command || !watch->has_children || signal_children(0)) return;
  watch->has_children = false;
  stop_within(watch, watch->interrupts ? 0 : watch->linger_ns);
}

// The command gets a while to end, so that the trace has its last events.
static void interrupt(vv_watch *watch, const struct signalfd_siginfo *signal) {
  bool is_from_terminal = signal->ssi_code == SI_KERNEL && signal->ssi_signo == SIGINT;
  bool waits = !watch->interrupts++ && watch->command;
  if (waits && !is_from_terminal) kill(watch->command, (int)signal->ssi_signo);
  stop_within(watch, waits ? GRACE_MS * VV_NS_PER_MS : 0);
}

bool vv_watch_wait(vv_watch *watch, int fd) {
  uint64_t now = vv_awake_time();
  uint64_t left_ms = watch->stop_at > now ? (watch->stop_at - now) / VV_NS_PER_MS + 1 : 0;
  struct pollfd awaited[] = {{watch->signals, POLLIN, 0}, {fd, POLLIN, 0}};
  poll(awaited, VV_LENGTH(awaited), (int)VV_MIN(left_ms, MOMENT_MS));
  for (struct signalfd_siginfo signal; read(watch->signals, &signal, sizeof signal) > 0;) {
    if (signal.ssi_signo != SIGCHLD) interrupt(watch, &signal);
  }
  if (watch->has_children) reap(watch);
  return vv_awake_time() < watch->stop_at;
}

bool vv_watch_end_command(vv_watch *watch) {
  if (watch->has_children) reap(watch);
  watch->interrupts++;
  watch->stop_at = vv_after_ms(GRACE_MS);
  if (watch->command) kill(watch->command, SIGTERM);
  while (watch->command && vv_watch_wait(watch, -1)) continue;
  // Each that ends may leave us children of its own.
  while (watch->has_children && !watch->command) {
    signal_children(SIGTERM);
    if (!vv_watch_wait(watch, -1)) break;
  }
  return !watch->has_children;
}

bool vv_watch_command_failed(const vv_watch *watch, vv_error *how) {
  if (WIFSIGNALED(watch->status)) {
    vv_fail(how, "%s was ended by a signal (%s)", watch->name, strsignal(WTERMSIG(watch->status)));
  } else if (watch->status) {
    vv_fail(how, "%s exited with status %d", watch->name, WEXITSTATUS(watch->status));
  }
  return watch->status;
}
