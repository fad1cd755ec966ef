// The server sends the nursery one end of a new socket, and the nursery forks a child for it. The
// task goes down that socket and the result comes back.
#include "server/packages/children.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/write_all.h"
#include "server/packages/sandbox.h"

// The limit is on CPU time, which a busy machine does not use up. The one on the clock is only for
// a child that hangs.
enum { LEAST_WAIT_S = 60, WAIT_PER_CPU_S = 4, NICENESS = 5 };

// After these of vv_child_outcome.
enum { OUT_OF_TIME = VV_CHILD_UNAVAILABLE + 1, OUT_OF_MEMORY };

struct vv_children {
  pid_t nursery;
  int socket;
  int64_t cpu_ms, bytes;
};

typedef struct {
  uint64_t outcome, size;  // of the output or the message, which follows
} reply;

typedef struct {
  struct msghdr header;
  struct iovec vector;
  char byte;
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
} parcel;

static struct cmsghdr *prepare_parcel(parcel *self) {
  *self = (parcel){.vector = {&self->byte, 1}};
  self->header = (struct msghdr){.msg_iov = &self->vector,
                                 .msg_iovlen = 1,
                                 .msg_control = self->control,
                                 .msg_controllen = sizeof self->control};
  return CMSG_FIRSTHDR(&self->header);
}

static bool send_all(int socket, const void *bytes, size_t size) {
  return vv_write_all(socket, (vv_text){bytes, size});
}

static bool receive_all(int socket, void *bytes, size_t size) {
  for (ssize_t got; size; size -= (size_t)got, bytes = (char *)bytes + got) {
    if ((got = TEMP_FAILURE_RETRY(read(socket, bytes, size))) <= 0) return false;
  }
  return true;
}

static unsigned longest_wait_s(const vv_children *self) {
  return (unsigned)VV_MAX(LEAST_WAIT_S, self->cpu_ms * WAIT_PER_CPU_S / 1000);
}

// In a child, the socket is standard input.
static _Noreturn void finish(uint64_t outcome, vv_text result) {
  _exit(!send_all(STDIN_FILENO, &(reply){outcome, result.size}, sizeof(reply)) ||
        !vv_write_all(STDIN_FILENO, result));
}

static void run_out_of_time(int signal_number) {
  (void)signal_number;
  _exit(write(STDIN_FILENO, &(reply){OUT_OF_TIME, 0}, sizeof(reply)) < 0);
}

static void set_limits(const vv_children *self) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0});
  // Unlike the timers, this one cannot be ignored.
  setrlimit(RLIMIT_CPU, &(struct rlimit){longest_wait_s(self), longest_wait_s(self)});
#ifndef __SANITIZE_ADDRESS__  // its shadow memory alone is past any limit
  setrlimit(RLIMIT_DATA, &(struct rlimit){(rlim_t)self->bytes, (rlim_t)self->bytes});
#endif
  alarm(longest_wait_s(self));
}

static bool take_and_do_task(void *context, vv_error *error) {
  const vv_children *self = context;
  vv_child_task task;
  if (!receive_all(STDIN_FILENO, &task, sizeof task)) _exit(1);
  vv_text *inputs = vv_alloc(task.count, sizeof *inputs);
  if (!receive_all(STDIN_FILENO, inputs, task.count * sizeof *inputs)) _exit(1);
  for (size_t i = 0; i < task.count; i++) {
    char *bytes = vv_alloc(inputs[i].size + 1, 1);
    if (!receive_all(STDIN_FILENO, bytes, inputs[i].size)) _exit(1);
    if (inputs[i].data) inputs[i].data = bytes;
  }
  (void)signal(SIGPROF, run_out_of_time);
  const struct timeval limit = {self->cpu_ms / 1000, self->cpu_ms % 1000 * 1000};
  setitimer(ITIMER_PROF, &(struct itimerval){.it_value = limit}, NULL);
  vv_enter_sandbox();
  vv_buffer output = {0};
  if (!task.work(inputs, task.count, &output, error)) return false;
  (void)signal(SIGPROF, SIG_IGN);
  finish(VV_CHILD_DONE, vv_buffer_text(&output));
}

static _Noreturn void be_child(vv_children *self, int socket) {
  dup2(socket, STDIN_FILENO);
  close(socket);
  close(self->socket);
  set_limits(self);
  vv_error error;
  vv_guard(take_and_do_task, self, &error);
  (void)signal(SIGPROF, SIG_IGN);
  const vv_text message = vv_text_of(error.message);
  finish(vv_text_ends(message, VV_OUT_OF_MEMORY) ? OUT_OF_MEMORY : VV_CHILD_REFUSED, message);
}

static _Noreturn void be_nursery(vv_children *self) {
  prctl(PR_SET_NAME, "vivace-judge");
  for (parcel message;;) {
    const struct cmsghdr *rights = prepare_parcel(&message);
    if (TEMP_FAILURE_RETRY(recvmsg(self->socket, &message.header, 0)) <= 0) _exit(0);
    while (waitpid(-1, NULL, WNOHANG) > 0) continue;
    if (!message.header.msg_controllen) continue;
    int socket;
    memcpy(&socket, CMSG_DATA(rights), sizeof socket);
    pid_t child = fork();
    if (!child) be_child(self, socket);
    if (child < 0) send_all(socket, &(reply){VV_CHILD_UNAVAILABLE, 0}, sizeof(reply));
    close(socket);
  }
}

vv_children *vv_children_start(const vv_server_settings *settings, vv_error *error) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends)) {
    return vv_fail(error, "cannot make a socket: %s", strerror(errno)), NULL;
  }
  vv_children *self = vv_alloc(1, sizeof *self);
  *self = (vv_children){fork(), .cpu_ms = settings->judge_ms, .bytes = settings->judge_bytes};
  if (self->nursery < 0) vv_fail(error, "cannot fork: %s", strerror(errno));
  self->socket = ends[!self->nursery];
  close(ends[!!self->nursery]);
  if (!self->nursery) be_nursery(self);
  if (self->nursery > 0) return self;
  vv_children_stop(self);
  return NULL;
}

bool vv_children_are_gone(const vv_children *children) {
  return waitpid(children->nursery, NULL, WNOHANG) != 0;
}

void vv_children_stop(vv_children *children) {
  if (!children) return;
  close(children->socket);
  if (children->nursery > 0) waitpid(children->nursery, NULL, 0);
  free(children);
}

// Returns the socket to a new child, or -1.
static int ask_for_child(const vv_children *self) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) return -1;
  const struct timeval patience = {.tv_sec = longest_wait_s(self) + 1};
  setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  parcel message;
  struct cmsghdr *rights = prepare_parcel(&message);
  *rights = (struct cmsghdr){
      .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  memcpy(CMSG_DATA(rights), &ends[1], sizeof(int));
  bool is_sent = sendmsg(self->socket, &message.header, 0) > 0;
  close(ends[1]);
  if (!is_sent) close(ends[0]);
  return is_sent ? ends[0] : -1;
}

// If the child stops reading, its reply says why.
static void send_task(int socket, vv_child_task task) {
  bool is_read = send_all(socket, &task, sizeof task) &&
                 send_all(socket, task.inputs, task.count * sizeof *task.inputs);
  for (size_t i = 0; is_read && i < task.count; i++) is_read = vv_write_all(socket, task.inputs[i]);
}

static uint64_t await_reply(const vv_children *self, int socket, vv_buffer *output) {
  reply head;
  if (!receive_all(socket, &head, sizeof head) || head.size > (uint64_t)self->bytes)
    return VV_CHILD_DIED;
  vv_vec_reserve(output, head.size + 1);
  if (!receive_all(socket, output->items + output->count, head.size)) return VV_CHILD_DIED;
  output->count += head.size;
  return head.outcome;
}

vv_child_outcome vv_child_run(vv_children *children, vv_child_task task, vv_buffer *output,
                              vv_error *error) {
  size_t start = output->count;
  uint64_t outcome = VV_CHILD_UNAVAILABLE;
  int socket = ask_for_child(children);
  if (socket >= 0) {
    send_task(socket, task);
    outcome = await_reply(children, socket, output);
    close(socket);
  }
  if (outcome == VV_CHILD_DONE) return VV_CHILD_DONE;
  const vv_text message = vv_text_skip(vv_buffer_text(output), start);
  output->count = start;
  switch (outcome) {
    case VV_CHILD_REFUSED:
      return vv_fail(error, "%.*s", VV_TEXT_ARGS(message)), VV_CHILD_REFUSED;
    case OUT_OF_TIME:
      vv_fail(error, "the analysis needs more than %g s of CPU time (--judge-seconds)",
              (double)children->cpu_ms / 1000);
      return VV_CHILD_REFUSED;
    case OUT_OF_MEMORY:
      vv_fail(error, "the analysis needs more than %" PRId64 " MiB of memory (--judge-mb)",
              children->bytes >> 20);
      return VV_CHILD_REFUSED;
    case VV_CHILD_UNAVAILABLE:
      return vv_fail(error, "cannot start a process for the analysis"), VV_CHILD_UNAVAILABLE;
    default:
      return vv_fail(error, "the analysis crashed, hung or was killed"), VV_CHILD_DIED;
  }
}
