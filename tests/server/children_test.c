#include "server/packages/children.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/parallel.h"
#include "support/unit_test.h"

typedef struct {
  vv_child_outcome outcome;
  char text[sizeof(vv_error)];  // the output, or the error
} result;

static result run(vv_child_work work, const vv_text *inputs, size_t count) {
  signal(SIGPIPE, SIG_IGN);
  vv_error error;
  const vv_server_settings settings = {.judge_ms = 500, .judge_bytes = 256 << 20};
  vv_children *children = vv_children_start(&settings, &error);
  assert_non_null(children);
  vv_buffer output = {0};
  result got = {.outcome =
                    vv_child_run(children, (vv_child_task){work, inputs, count}, &output, &error)};
  strcpy(got.text, got.outcome == VV_CHILD_DONE ? vv_buffer_string(&output) : error.message);
  vv_vec_free(&output);
  vv_children_stop(children);
  return got;
}

static bool join(const vv_text *inputs, size_t count, vv_buffer *output, vv_error *error) {
  for (size_t i = 0; i < count; i++) {
    vv_buffer_printf(output, "[%s]", inputs[i].data ?: "absent");
  }
  return count || vv_fail(error, "nothing to join");
}

TEST(a_child_returns_its_output_or_its_error) {
  result got = run(join, (vv_text[]){vv_text_of("a"), vv_text_of(""), {0}}, 3);
  assert_string_equal(got.text, "[a][][absent]");
  got = run(join, NULL, 0);
  assert_int_equal(got.outcome, VV_CHILD_REFUSED);
  assert_string_equal(got.text, "nothing to join");
}

static bool note_thread(void *threads, unsigned worker, vv_error *error) {
  (void)error;
  ((pid_t *)threads)[worker] = gettid();
  return true;
}

static bool reach_out(const vv_text *inputs, size_t count, vv_buffer *output, vv_error *error) {
  (void)inputs, (void)count;
  pid_t threads[2];
  if (!vv_parallel(2, note_thread, threads, error)) return false;
  if (threads[0] != threads[1]) vv_buffer_printf(output, "threads");
  if (open("/dev/null", O_RDONLY) >= 0) vv_buffer_printf(output, " files");
  if (socket(AF_UNIX, SOCK_STREAM, 0) >= 0) vv_buffer_printf(output, " sockets");
  if (!kill(getpid(), 0)) vv_buffer_printf(output, " signals");
  pid_t child = fork();
  if (!child) _exit(0);
  if (child > 0) vv_buffer_printf(output, " processes");
  return true;
}

TEST(a_child_has_threads_and_nothing_else) {
  assert_string_equal(run(reach_out, NULL, 0).text, "threads");
}

static bool spin(const vv_text *inputs, size_t count, vv_buffer *output, vv_error *error) {
  (void)inputs, (void)count, (void)output, (void)error;
  while (getpid()) continue;
  return true;
}

TEST(a_child_that_never_ends_is_stopped) {
  const result got = run(spin, NULL, 0);
  assert_int_equal(got.outcome, VV_CHILD_REFUSED);
  assert_non_null(strstr(got.text, "more than 0.5 s of CPU time"));
}
