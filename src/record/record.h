// Makes one recording, on this machine or on a phone, and says what came of it.
#pragma once

#include "wire/config_text.h"

typedef enum {
  VV_SERVICE_ANY,  // our own for a command; otherwise a running one, if there is one
  VV_SERVICE_OWN,
  VV_SERVICE_RUNNING,
  VV_SERVICE_PHONE,
} vv_service_choice;

// Each gets one line, which is safe to print.
typedef struct {
  void (*progress)(const char *line);  // optional; it replaces the last one, and NULL clears it
  void (*tell)(const char *line);      // optional
  void (*warn)(const char *line);
} vv_record_voice;

typedef struct {
  vv_text config;      // a binary TraceConfig
  bool is_preset;      // so it may name sources that have nothing to say here
  const char *output;  // "-" is standard output
  char **command;      // optional
  vv_service_choice service;
  const char *serial;  // optional: which phone
  const char *launch;  // optional: PACKAGE or PACKAGE/ACTIVITY, to start cold on the phone
  vv_record_voice voice;
} vv_record_options;

typedef enum {
  VV_RECORD_WRITTEN,
  VV_RECORD_COMMAND_FAILED,  // the trace was written all the same
  VV_RECORD_FAILED,
  VV_RECORD_EMPTY,  // a trigger never fired, or no source yielded anything; there is no file
} vv_record_outcome;

// `error` explains all but the first outcome. It takes the process over: call it from the main
// thread before there are others. It handles the signals that ask a program to end, and reaps all
// children.
vv_record_outcome vv_record(const vv_record_options *options, vv_error *error);
