// The state of the device, as Linux tells it.
#pragma once

#include "vivace/field_recorder.h"
#include "wire/field_protocol.h"

// Reads /proc and /sys below `root`, which is "" for this machine and must outlive the result.
vv_device vv_linux_device(const char *root);

// What the device leaves alone reads as no network, external power and no heat.
vv_device_state vv_device_read(const vv_device *device);

typedef struct {
  char text[VV_FIELD_MAX_LABEL + 1];
} vv_device_model;

// As the device tree or the DMI tables name it, in printable ASCII; empty if neither does.
vv_device_model vv_linux_device_model(const char *root);

bool vv_device_is_fit(const vv_device_state *state, int64_t min_battery_percent,
                      int64_t max_temperature_c, vv_error *why_not);
