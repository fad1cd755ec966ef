#include "field/device.h"

#include <dirent.h>
#include <inttypes.h>
#include <net/route.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/system.h"
#include "field/files.h"

enum { MAX_TRIP_POINTS = 16, ETHERNET_TYPE = 1, RAW_IP_TYPE = 519 };

typedef struct {
  char text[256];
} attribute;

// Empty if there is none.
static attribute attribute_of(const char *folder, const char *name) {
  attribute value = {0};
  if (!vv_read_short_file(vv_path_in(folder, name).text, value.text, sizeof value.text)) {
    return (attribute){0};
  }
  value.text[strlen(value.text) - vv_text_ends(vv_text_of(value.text), "\n")] = '\0';
  return value;
}

static bool attribute_is(const char *folder, const char *name, const char *value) {
  return !strcmp(attribute_of(folder, name).text, value);
}

static int64_t number_of(const char *folder, const char *name, int64_t otherwise) {
  vv_text_to_int(vv_text_of(attribute_of(folder, name).text), &otherwise);
  return otherwise;
}

static void visit_folders(const char *path, void (*visit)(const char *folder, void *context),
                          void *context) {
  DIR *folder = opendir(path);
  for (const struct dirent *entry; folder && (entry = readdir(folder));) {
    if (*entry->d_name != '.') visit(vv_path_in(path, entry->d_name).text, context);
  }
  if (folder) closedir(folder);
}

// Each format reads a default route's interface, flags and metric, in that order.
static bool find_default_route(const char *root, const char *table, const char *format,
                               vv_device_state *state) {
  FILE *file = fopen(vv_path_in(root, table).text, "re");
  unsigned lowest = 0;
  for (char line[256], name[sizeof state->interface]; file && fgets(line, sizeof line, file);) {
    unsigned flags, metric;
    if (sscanf(line, format, name, &flags, &metric) != 3) continue;
    if ((flags & (RTF_UP | RTF_REJECT)) != RTF_UP || (*state->interface && metric >= lowest)) {
      continue;
    }
    lowest = metric;
    strcpy(state->interface, name);
  }
  if (file) fclose(file);
  return *state->interface;
}

// A tunnel is "other", since what it runs over is not known.
static const char *kind_of_network(const char *folder) {
  const attribute event = attribute_of(folder, "uevent");
  int64_t type = number_of(folder, "type", 0);
  if (strstr(event.text, "DEVTYPE=wlan") || !access(vv_path_in(folder, "wireless").text, F_OK)) {
    return "wifi";
  }
  if (strstr(event.text, "DEVTYPE=wwan") || type == RAW_IP_TYPE) return "cellular";
  return type == ETHERNET_TYPE ? "ethernet" : "other";
}

static void read_network(const char *root, vv_device_state *state) {
  if (find_default_route(root, "proc/net/route", "%1$15s 00000000 %*x %2$x %*d %*d %3$u", state) ||
      find_default_route(root, "proc/net/ipv6_route",
                         "%*[0] 00 %*s %*s %*s %3$x %*x %*x %2$x %1$15s", state)) {
    const vv_path folder = vv_path_in(vv_path_in(root, "sys/class/net").text, state->interface);
    strcpy(state->network, kind_of_network(folder.text));
  }
}

// The battery of a mouse or a pen has the scope "Device".
static void read_battery(const char *folder, void *context) {
  vv_device_state *state = context;
  if (!attribute_is(folder, "type", "Battery") || attribute_is(folder, "scope", "Device")) return;
  int celsius = (int)(number_of(folder, "temp", 0) / 10);
  int percent = (int)number_of(folder, "capacity", 100);
  state->battery_celsius = VV_MAX(state->battery_celsius, celsius);
  if (attribute_is(folder, "status", "Discharging")) {
    state->battery_percent = VV_MIN(state->battery_percent, percent);
  }
}

// An "active" trip point only starts a fan.
static void read_thermal_zone(const char *folder, void *context) {
  vv_device_state *state = context;
  int64_t temperature = number_of(folder, "temp", 0);
  for (int i = 0; temperature > 0 && i < MAX_TRIP_POINTS; i++) {
    char limit_name[32], type_name[32];
    snprintf(limit_name, sizeof limit_name, "trip_point_%d_temp", i);
    snprintf(type_name, sizeof type_name, "trip_point_%d_type", i);
    int64_t limit = number_of(folder, limit_name, 0);
    state->is_throttled |=
        limit > 0 && temperature >= limit && !attribute_is(folder, type_name, "active");
  }
}

static void read_linux(vv_device_state *state, void *root) {
  read_network(root, state);
  visit_folders(vv_path_in(root, "sys/class/power_supply").text, read_battery, state);
  visit_folders(vv_path_in(root, "sys/class/thermal").text, read_thermal_zone, state);
  state->is_background_restricted =
      attribute_is(root, "sys/firmware/acpi/platform_profile", "low-power") ||
      !access(vv_path_in(root, "run/vivace/background-restricted").text, F_OK);
}

vv_device vv_linux_device(const char *root) { return (vv_device){read_linux, (void *)root}; }

vv_device_state vv_device_read(const vv_device *device) {
  vv_device_state state = {.network = "none", .battery_percent = 100};
  device->read(&state, device->context);
  return state;
}

bool vv_device_is_fit(const vv_device_state *state, int64_t min_battery_percent,
                      int64_t max_temperature_c, vv_error *why_not) {
  if (state->battery_percent < min_battery_percent) {
    return vv_fail(why_not, "the battery is at %d%%, below %" PRId64 "%%", state->battery_percent,
                   min_battery_percent);
  }
  if (state->battery_celsius > max_temperature_c) {
    return vv_fail(why_not, "the battery is at %d C, above %" PRId64 " C", state->battery_celsius,
                   max_temperature_c);
  }
  return !state->is_throttled || vv_fail(why_not, "the device is throttled for heat");
}

vv_device_model vv_linux_device_model(const char *root) {
  attribute name = attribute_of(root, "sys/firmware/devicetree/base/model");
  if (!*name.text) name = attribute_of(root, "sys/class/dmi/id/product_name");
  vv_device_model model;
  snprintf(model.text, sizeof model.text, "%.*s",
           VV_TEXT_ARGS(vv_text_trim(vv_text_of(name.text))));
  for (char *at = model.text; *at; at++) {
    if (*at < ' ' || *at > '~') *at = '?';
  }
  return model;
}
