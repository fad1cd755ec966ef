// Python's handler only notes a signal, to act on it once C returns. So while the main thread runs
// SQL, a handler in front of Python's makes it return.
#include <sched.h>
#include <signal.h>
#include <unistd.h>

#include "module.h"

static struct sigaction earlier_action;
static vv_py_connection *_Atomic watched;
static atomic_int running_handlers;  // the signal may go to any thread

// Libraries such as Polars put a handler of their own there too.
static void on_ctrl_c(int number, siginfo_t *details, void *context) {
  if (earlier_action.sa_flags & SA_SIGINFO) {
    earlier_action.sa_sigaction(number, details, context);
  } else {
    earlier_action.sa_handler(number);
  }
  running_handlers++;
  vv_py_connection *connection = watched;
  if (connection) vv_py_connection_stop(connection);
  running_handlers--;
}

void vv_py_watch_ctrl_c(vv_py_connection *connection) {
  struct sigaction action;
  if (gettid() != getpid() || sigaction(SIGINT, NULL, &action)) return;
  if (action.sa_handler == SIG_IGN || action.sa_handler == SIG_DFL) return;
  // A child that was forked during a query has this handler already.
  if (action.sa_sigaction != on_ctrl_c) earlier_action = action;
  watched = connection;
  action.sa_sigaction = on_ctrl_c;
  action.sa_flags |= SA_SIGINFO;
  sigaction(SIGINT, &action, NULL);
}

void vv_py_unwatch_ctrl_c(const vv_py_connection *connection) {
  if (watched != connection) return;
  sigaction(SIGINT, &earlier_action, NULL);
  watched = NULL;
  while (running_handlers) sched_yield();
}
