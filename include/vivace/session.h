// Starting the SDK, recording in-process, and triggers. None of this is for signal handlers.
#ifndef VIVACE_SESSION_H
#define VIVACE_SESSION_H

#include "vivace/api.h"
#include "vivace/error.h"

// All zeros gives the defaults.
typedef struct vv_options {
  const char *process_name;  // the default is the program's file name, without its folder
  bool atrace;               // also send events to atrace, as VIVACE_ATRACE=1 does
  vv_error *error;           // takes the cause of a failure, which otherwise goes to stderr

  // For the system service.
  const char *startup_categories;  // what startup_ms keeps, as in "player,net*"; NULL for the usual
  uint32_t startup_ms;             // keep events this long for a session that is still to come
  uint32_t shared_memory_kb;       // by default 32768, or 8192 from Perfetto's service
  uint32_t trigger_ttl_ms;         // keep a trigger this long if no service is there to take it
  bool without_service;            // never connect, as with VIVACE_SYSTEM=0
  uint64_t reserved[5];
} vv_options;

// Starts the SDK; `options` may be NULL. If VIVACE_OUTPUT names a file, the process records into it
// until it exits, with the TraceConfig that VIVACE_CONFIG names, if any. False if that could not
// start; the app can carry on. Otherwise it joins the system service, now or when one appears.
// Later calls only apply their options.
VV_API bool vv_init(const vv_options *options);

// Ends every session and writes its trace. exit() does this too.
VV_API void vv_shutdown(void);

typedef struct vv_session vv_session;

typedef struct vv_session_options {
  const char *output;  // the trace's path; the default is the config's output_path
  const void
      *config;  // a TraceConfig, text or binary; NULL keeps all events of the default categories
  size_t config_size;  // may be 0 for text that ends in NUL
  // Optional. Told of each finished trace file, on the SDK's thread.
  void (*on_trace)(const char *path, void *context);
  // Optional. Told of each part of the config that has no effect in this process.
  void (*on_warning)(const char *message, void *context);
  void *context;
  uint64_t reserved[8];
} vv_session_options;

// Events are recorded from when it returns. NULL on failure. Every `error` here may be NULL.
VV_API vv_session *vv_session_start(const vv_session_options *options, vv_error *error);

// Writes what the buffers hold to `path`, and goes on recording.
VV_API bool vv_session_snapshot(vv_session *session, const char *path, vv_error *error);

// Whether the session ended by itself (duration, trigger, size cap) within the time given.
VV_API bool vv_session_wait(vv_session *session, uint32_t timeout_ms);

// Ends the session if it has not ended, and frees it. True if its trace is written; a session whose
// trigger never fired writes none.
VV_API bool vv_session_stop(vv_session *session, vv_error *error);

// In rising order of success: with several sessions, the best outcome is the one reported.
typedef enum vv_trigger_outcome {
  VV_TRIGGER_UNDECLARED,   // no running session lists it for this process
  VV_TRIGGER_SAMPLED_OUT,  // by skip_probability
  VV_TRIGGER_OVER_QUOTA,   // by max_per_24_h
  VV_TRIGGER_SENT,         // passed to a system service, which does not answer
  VV_TRIGGER_ACCEPTED,
} vv_trigger_outcome;

VV_API vv_trigger_outcome vv_trigger(const char *name);

#endif
