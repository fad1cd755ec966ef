// Where a preset is armed: on a tracing service, or in this process.
#pragma once

#include "field/window.h"

// One thread uses what `arm` returns.
typedef struct vv_recorder {
  // Starts a session that records into its rings until it is disarmed. NULL on failure.
  void *(*arm)(const struct vv_recorder *recorder, const vv_preset *preset, vv_error *error);
  // A descriptor that becomes readable when `is_recording` may have changed, or -1.
  int (*descriptor)(void *session);
  bool (*is_recording)(void *session, vv_error *why_not);
  // Returns a file with no name, in the folder, that holds all that the rings do; or -1.
  int (*copy)(void *session, const char *folder, vv_error *error);
  vv_window_writer *write_window;  // suits that file
  void (*disarm)(void *session);
  const char *socket;  // of a service; NULL is the usual one
  vv_warnings warnings;
} vv_recorder;

vv_recorder vv_service_recorder(const char *consumer_socket);
