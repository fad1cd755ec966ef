// libvivace-field: the broker's policy and packaging inside an app, on a flight recorder, for a
// device that has no broker. docs/field.md describes the policy file.
#ifndef VIVACE_FIELD_RECORDER_H
#define VIVACE_FIELD_RECORDER_H

#include "vivace/error.h"
#include "vivace/field.h"

typedef struct vv_device_state {
  char network[16];     // "wifi", "ethernet", "cellular", "other" or "none"
  char interface[16];   // that leads to the internet
  int battery_percent;  // 100 on external power
  int battery_celsius;  // 0 if it is not known
  bool is_throttled;    // for heat
  bool is_background_restricted;
} vv_device_state;

// Where the state of the device comes from. `read` may run on any thread.
typedef struct vv_device {
  void (*read)(vv_device_state *state, void *context);
  void *context;
} vv_device;

typedef struct vv_field_options {
  const char *policy;  // the file's path
  vv_device device;    // zeros ask Linux
  // Optional, and called on the library's threads: with the folder of each finished package, and
  // with what goes wrong after the start.
  void (*on_package)(const char *path, void *context);
  void (*on_warning)(const char *message, void *context);
  void *context;
  uint64_t reserved[8];
} vv_field_options;

// Arms the policy's presets, and takes this process's requests from now on.
VV_API bool vv_field_start(const vv_field_options *options, vv_error *error);

// Packages what has been accepted, without waiting for the time after its trigger, and disarms.
// exit() does this too.
VV_API void vv_field_stop(void);

// For a binding with its own copy of the SDK to pass to vv_field_set_socket; NULL while stopped.
VV_API const char *vv_field_own_socket(void);

#endif
