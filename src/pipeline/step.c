#include "pipeline/step.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/duration.h"
#include "base/system.h"

// The recorder needs a moment to stop its command and to clean up in the kernel.
enum { GRACE_SECONDS = 5, CANNOT_RUN = 127, EXITED = 0, TIMED_OUT = -1 };

// Those that the caller ignores, as nohup makes it, stay ignored.
static sigset_t awaited_signals(void) {
  static const int INTERRUPTIONS[] = {SIGINT, SIGTERM, SIGHUP};
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  for (size_t i = 0; i < VV_LENGTH(INTERRUPTIONS); i++) {
    struct sigaction action;
    sigaction(INTERRUPTIONS[i], NULL, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&signals, INTERRUPTIONS[i]);
  }
  return signals;
}

void vv_steps_begin(sigset_t *saved) {
  sigset_t signals = awaited_signals();
  signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_BLOCK, &signals, saved);
}

// In a session of its own, nothing that it starts can prompt on the terminal or escape a timeout.
_Noreturn static void become(const vv_step_request *step, int log) {
  sigset_t none;
  sigemptyset(&none);
  setsid();
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  sigprocmask(SIG_SETMASK, &none, NULL);
  dup2(log, STDOUT_FILENO);
  dup2(log, STDERR_FILENO);
  for (const char *const *entry = step->environment; *entry; entry++) putenv((char *)*entry);
  const char *culprit = step->directory;
  if (freopen("/dev/null", "r", stdin) && !chdir(step->directory)) {
    culprit = step->arguments[0];
    execvp(step->arguments[0], (char *const *)step->arguments);
  }
  dprintf(STDERR_FILENO, "%s: %s\n", culprit, strerror(errno));
  _exit(CANNOT_RUN);
}

// Returns EXITED, TIMED_OUT or a signal. The child is not reaped, so its id cannot be used again.
static int await(pid_t child, uint64_t timeout_ns) {
  sigset_t signals = awaited_signals();
  for (uint64_t deadline = vv_awake_time() + timeout_ns;;) {
    siginfo_t exit = {0};
    if (waitid(P_PID, (id_t)child, &exit, WEXITED | WNOHANG | WNOWAIT) || exit.si_pid)
      return EXITED;
    uint64_t now = vv_awake_time();
    if (now >= deadline) return TIMED_OUT;
    const struct timespec left = {(time_t)((deadline - now) / VV_NS_PER_SECOND),
                                  (long)((deadline - now) % VV_NS_PER_SECOND)};
    int received = sigtimedwait(&signals, NULL, &left);
    if (received > 0 && received != SIGCHLD) return received;
  }
}

static void send_to_all(pid_t child, int number) {
  // It may not have made its session yet.
  if (kill(-child, number)) kill(child, number);
}

bool vv_step_run(const vv_step_request *step, int *interruption, vv_error *error) {
  int log = open(step->log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (log < 0) return vv_fail(error, "%s: %s", step->log, strerror(errno));
  pid_t child = fork();
  if (!child) become(step, log);
  int cause = errno, status;
  close(log);
  if (child < 0) return vv_fail(error, "cannot start it: %s", strerror(cause));
  int outcome = await(child, (uint64_t)step->timeout_ns);
  if (outcome != EXITED) {
    send_to_all(child, SIGTERM);
    int meanwhile = await(child, GRACE_SECONDS * VV_NS_PER_SECOND);
    if (meanwhile > 0) outcome = meanwhile;
  }
  if (outcome != EXITED || step->ends_stragglers) send_to_all(child, SIGKILL);
  waitpid(child, &status, 0);
  if (outcome == TIMED_OUT) {
    return vv_fail(error, "it took longer than %s", vv_format_duration(step->timeout_ns).text);
  }
  if (outcome != EXITED) {
    *interruption = outcome;
    return vv_fail(error, "interrupted");
  }
  if (WIFSIGNALED(status)) return vv_fail(error, "it was killed by signal %d", WTERMSIG(status));
  return !WEXITSTATUS(status) || vv_fail(error, "it exited with %d", WEXITSTATUS(status));
}
