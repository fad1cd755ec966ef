// A thread that keeps one preset armed, and makes its packages one at a time.
#pragma once

#include "field/capture.h"
#include "field/recorder.h"

// What all keepers share. The calls come on any of their threads, and each may be NULL.
typedef struct {
  const vv_policy *policy;
  vv_recorder recorder;
  vv_device device;
  void (*on_armed)(const char *preset, void *context);
  void (*on_package)(const char *path, void *context);
  vv_warnings warnings;  // its context serves all three
} vv_field_setting;

typedef struct vv_keeper vv_keeper;

// Returns after the first try at arming; a keeper that failed in that goes on trying. NULL if the
// preset is bad. The setting must outlive the keeper.
vv_keeper *vv_keeper_start(const vv_field_setting *setting, const vv_preset_rule *rule,
                           vv_error *error);

// Packages what it has accepted first. Accepts NULL.
void vv_keeper_stop(vv_keeper *keeper);

const vv_preset *vv_keeper_preset(const vv_keeper *keeper);

// Decides on a capture that is allowed, and takes it over. One thread at a time may offer.
vv_field_reply vv_keeper_offer(vv_keeper *keeper, vv_capture *capture);
