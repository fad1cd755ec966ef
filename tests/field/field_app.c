// An app that follows a script: each line is words between tabs, and gets one line in answer.
#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vivace.h>
#include <vivace/field_recorder.h>

VV_CATEGORY(player, "player", "Media pipeline");

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static char replies[4096];
static vv_detector *detector;
static uint64_t last_brief;  // the token of work that ended as soon as it began

static void note_reply(const vv_field_reply *reply, void *context) {
  (void)context;
  pthread_mutex_lock(&mutex);
  size_t size = strlen(replies);
  snprintf(replies + size, sizeof replies - size, " %s", vv_field_decision_name(reply->decision));
  pthread_mutex_unlock(&mutex);
}

static void print_warning(const char *message, void *context) {
  (void)context;
  fprintf(stderr, "%s\n", message);
}

static void read_flat_battery(vv_device_state *state, void *context) {
  (void)context;
  state->battery_percent = 3;
}

static uint64_t number(const char *word) { return word ? strtoull(word, NULL, 10) : 0; }

static void start(char **words) {
  const vv_field_options options = {
      words[0], {words[1] ? read_flat_battery : NULL, NULL}, .on_warning = print_warning};
  vv_error error;
  puts(vv_field_start(&options, &error) ? "ok" : error.message);
}

static void submit(char **words) {
  VV_INSTANT(player, "Submitting");
  const vv_field_reply reply = vv_field_submit(
      &(vv_field_request){words[0], words[1], words[2], .elapsed_realtime_ns = number(words[3])});
  printf("%s %s\n", vv_field_decision_name(reply.decision), reply.text);
}

// The child uses what it has inherited, and leaves by exit().
static void submit_in_child(char **words) {
  pid_t child = fork();
  if (child) return (void)waitpid(child, NULL, 0);
  vv_detector_end(detector, vv_detector_begin(detector));
  vv_detector_free(detector);
  submit(words);
  exit(0);
}

static void *write_and_rest(void *written) {
  VV_INSTANT(player, "Resting");
  sem_post(written);
  while (pause()) continue;
  return NULL;
}

static void start_idle_thread(void) {
  static sem_t written;
  pthread_t thread;
  sem_init(&written, 0, 0);
  if (!pthread_create(&thread, NULL, write_and_rest, &written)) sem_wait(&written);
}

static void detect(char **words) {
  const vv_detector_options options = {words[1], words[2], .on_reply = note_reply};
  uint32_t limit = (uint32_t)number(words[3]);
  vv_detector_free(detector);
  detector = !strcmp(words[0], "frames")  ? vv_detect_slow_frames(&options, limit)
             : !strcmp(words[0], "hangs") ? vv_detect_hangs(&options)
                                          : vv_detect_timeouts(&options, limit);
  puts(detector ? "ok" : "refused");
}

static void obey(const char *verb, char **words) {
  if (!strcmp(verb, "start")) return start(words);
  if (!strcmp(verb, "submit")) return submit(words);
  if (!strcmp(verb, "fork")) return submit_in_child(words);
  if (!strcmp(verb, "detect")) return detect(words);
  if (!strcmp(verb, "begin")) return (void)printf("ok %" PRIu64 "\n", vv_detector_begin(detector));
  if (!strcmp(verb, "recorded")) return (void)printf("ok %d\n", !!VV_ENABLED(player));
  if (!strcmp(verb, "brief")) vv_detector_end(detector, last_brief = vv_detector_begin(detector));
  if (!strcmp(verb, "end_again")) vv_detector_end(detector, last_brief);
  if (!strcmp(verb, "event")) VV_INSTANT(player, "Event", VV_STR("text", words[0]));
  if (!strcmp(verb, "open")) VV_BEGIN(player, "Stuck", VV_FLOW(1));
  if (!strcmp(verb, "hop")) {
    VV_SCOPE(player, "Hop", VV_FLOW(number(words[0])));
  }
  if (!strcmp(verb, "idle_thread")) start_idle_thread();
  if (!strcmp(verb, "log")) vv_field_log(words[0], 'W', words[1]);
  if (!strcmp(verb, "trigger")) vv_trigger(words[0]);
  if (!strcmp(verb, "stop")) vv_field_stop();
  if (!strcmp(verb, "context")) {
    vv_field_set_context(
        &(vv_field_context){.page = words[0], .session_id = words[1], .app_version = words[2]});
  }
  for (char **word = words; !strcmp(verb, "frames") && *word; word++) {
    vv_detector_frame(detector, (vv_jank_frame){vv_now(), number(*word), 16});
  }
  pthread_mutex_lock(&mutex);
  printf("ok%s\n", !strcmp(verb, "replies") ? replies : "");
  pthread_mutex_unlock(&mutex);
}

int main(int argc, char **argv) {
  vv_init(&(vv_options){.process_name = argc > 1 ? argv[1] : NULL});
  setlinebuf(stdout);
  for (char line[4096]; fgets(line, sizeof line, stdin);) {
    char *words[32] = {strtok(line, "\t\n")};
    for (size_t i = 1; i < 31 && words[i - 1]; i++) words[i] = strtok(NULL, "\t\n");
    VV_INSTANT(player, "Command");
    if (words[0]) obey(words[0], words + 1);
  }
  vv_detector_free(detector);
  return 0;
}
