#include "field_tracing.h"

#include <stdio.h>
#include <stdlib.h>
#include <vivace/field_recorder.h>

static vv_detector *slow_frames;

static void print_reply(const vv_field_reply *reply, void *context) {
  (void)context;
  printf("%s %s\n", vv_field_decision_name(reply->decision), reply->text);
}

static void print_package(const char *path, void *context) {
  (void)context;
  printf("package %s\n", path);
}

static void print_warning(const char *message, void *context) {
  (void)context;
  fprintf(stderr, "player: %s\n", message);
}

static void stop_detecting(void) { vv_detector_free(slow_frames); }

bool field_tracing_start(const char *policy) {
  const vv_field_options options = {policy, .on_package = print_package,
                                    .on_warning = print_warning};
  vv_error error;
  if (policy && !vv_field_start(&options, &error)) {
    print_warning(error.message, NULL);
    return false;
  }
  vv_field_set_context(&(vv_field_context){.scenario_id = "playback",
                                           .session_id = "1",
                                           .action_id = "play-1",
                                           .page = "Player",
                                           .action = "play",
                                           .app_version = "8.12.0"});
  slow_frames = vv_detect_slow_frames(
      &(vv_detector_options){"ui_jank_field_v3", "app_ui_jank", .on_reply = print_reply}, 3);
  atexit(stop_detecting);
  setlinebuf(stdout);
  return true;
}

void field_tracing_frame(vv_jank_frame frame) {
  if (frame.duration_ns > frame.expected_duration_ns) {
    char message[64];
    snprintf(message, sizeof message, "Decoding took %.1f ms", (double)frame.duration_ns / 1e6);
    vv_field_log("Player", 'W', message);
  }
  vv_detector_frame(slow_frames, frame);
}
