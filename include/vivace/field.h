// Asking for evidence from the field. An app never sends a TraceConfig: it names a preset and a
// trigger, and the policy of a broker or of its own recorder (vivace/field_recorder.h) decides.
// Any thread may call these, but no signal handler. Text is copied.
#ifndef VIVACE_FIELD_H
#define VIVACE_FIELD_H

#include "vivace/api.h"

// What the user is doing; keep user input out of it. Any may be NULL. Each, like a request's
// reason, loses its control characters and what is past 128 bytes, and has '?' for what is not
// UTF-8.
typedef struct vv_field_context {
  const char *scenario_id, *session_id, *action_id, *page, *action, *app_version;
} vv_field_context;

// Goes with every request from now on. NULL clears it.
VV_API void vv_field_set_context(const vv_field_context *context);

// Keeps the latest 32 lines, cut to 200 bytes. A package takes those whose tags the policy lists,
// and redacts them. The level is one of the letters VDIWEF.
VV_API void vv_field_log(const char *tag, char level, const char *message);

// The broker's socket. The default, and what NULL restores, is $VIVACE_FIELD_SOCKET or else this:
#define VV_FIELD_SOCKET "/run/vivace/field.sock"
VV_API void vv_field_set_socket(const char *path);

enum { VV_FIELD_MAX_FRAMES = 64 };

// Times are nanoseconds of CLOCK_BOOTTIME, as vv_now gives them.
typedef struct vv_jank_frame {
  uint64_t start_ns, duration_ns, expected_duration_ns;
} vv_jank_frame;

typedef struct vv_field_request {
  const char *preset, *trigger;
  const char *reason;            // may be NULL
  uint64_t elapsed_realtime_ns;  // when it happened; 0 is now
  const vv_jank_frame *jank_frames;
  size_t jank_frame_count;
} vv_field_request;

typedef enum vv_field_decision {
  VV_FIELD_UNAVAILABLE,   // no broker, a preset that is not armed, or a disk that is full
  VV_FIELD_MALFORMED,     // the request breaks the protocol
  VV_FIELD_NOT_ALLOWED,   // the policy does not list this caller, preset or trigger
  VV_FIELD_DEVICE_UNFIT,  // its battery is low, or it is hot
  VV_FIELD_SAMPLED_OUT,
  VV_FIELD_OVER_QUOTA,
  VV_FIELD_BUSY,    // the preset is being packaged
  VV_FIELD_MERGED,  // an earlier request's package covers it
  VV_FIELD_ACCEPTED,
} vv_field_decision;

typedef struct vv_field_reply {
  vv_field_decision decision;
  char text[252];  // the package's id if it is accepted or merged, and otherwise the reason
} vv_field_reply;

// Waits for the decision, which takes a write to disk, but not for the package.
VV_API vv_field_reply vv_field_submit(const vv_field_request *request);

// "accepted", "over_quota" and so on.
VV_API const char *vv_field_decision_name(vv_field_decision decision);

// A detector submits its requests from a thread of its own, so that the app never waits for one.
typedef struct vv_detector vv_detector;

typedef struct vv_detector_options {
  const char *preset, *trigger;
  // Optional. Runs on the detector's thread, and must not free the detector.
  void (*on_reply)(const vv_field_reply *reply, void *context);
  void *context;
} vv_detector_options;

// Each returns NULL if an argument is out of range or the system is out of threads. The other
// functions accept NULL, and do nothing with it or with a detector from before a fork.

// Fires once for each run of at least `count` slow frames, up to VV_FIELD_MAX_FRAMES.
VV_API vv_detector *vv_detect_slow_frames(const vv_detector_options *options, uint32_t count);
VV_API void vv_detector_frame(vv_detector *detector, vv_jank_frame frame);

// Fires when one piece of the main thread's work has lasted 2, 4 and 8 seconds.
VV_API vv_detector *vv_detect_hangs(const vv_detector_options *options);

// Fires once for each operation that lasts this long.
VV_API vv_detector *vv_detect_timeouts(const vv_detector_options *options, uint32_t timeout_ms);

// These bracket the work of those two, and need not be on one thread. A detector watches up to 64
// pieces at a time; past that the token is 0. Time in suspend, or stopped, does not count.
VV_API uint64_t vv_detector_begin(vv_detector *detector);
VV_API void vv_detector_end(vv_detector *detector, uint64_t token);

// Waits for a request that is under way.
VV_API void vv_detector_free(vv_detector *detector);

#endif
