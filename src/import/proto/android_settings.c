// Lists of a phone's settings: its feature flags, and how it throttles games.
#include "import/arg_builder.h"
#include "import/proto/reader.h"
#include "wire/fields/system_stats.h"

static void add_setting(vv_packet *packet, vv_setting_kind kind) {
  vv_vec_push(&packet->decoder->importer->trace->settings,
              (vv_setting){packet->ts, vv_arg_finish(packet->decoder), kind});
}

// By the number of the field. An enum has the names of its values from 1.
static const struct {
  const char *key, *values[3];
} FLAG_FIELDS[] = {
    [VV_FLAG_NAMESPACE] = {"flag_namespace", {0}},
    [VV_FLAG_NAME] = {"name", {0}},
    [VV_FLAG_PACKAGE] = {"package", {0}},
    [VV_FLAG_CONTAINER] = {"container", {0}},
    [VV_FLAG_VALUE] = {"value", {0}},
    [VV_FLAG_STAGED_VALUE] = {"staged_value", {0}},
    [VV_FLAG_PERMISSION] = {"permission", {"read-only", "read-write"}},
    [VV_FLAG_PICKED_FROM] = {"value_picked_from", {"default", "server", "local"}},
    [VV_FLAG_STORAGE] = {"storage_backend", {"none", "aconfigd", "device_config"}},
    [VV_FLAG_TYPE] = {"type", {"boolean", "integer"}},
};

static void read_flag(vv_packet *packet, vv_text message) {
  vv_proto_field in[VV_LENGTH(FLAG_FIELDS)];
  if (!vv_proto_unpack(message, in, VV_LENGTH(in))) return;
  for (size_t field = 1; field < VV_LENGTH(in); field++) {
    const char *const *values = FLAG_FIELDS[field].values;
    uint64_t index = in[field].value - 1;
    const char *value = index < VV_LENGTH(FLAG_FIELDS->values) ? values[index] : NULL;
    vv_text text = *values ? vv_text_of(value ?: "unspecified") : in[field].bytes;
    vv_arg_add_named_string(packet->decoder, FLAG_FIELDS[field].key,
                            vv_decoder_string(packet->decoder, text));
  }
  add_setting(packet, VV_SETTING_FLAG);
}

void vv_read_feature_flags(vv_packet *packet, vv_text message) {
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number == VV_AFLAGS_FLAGS) read_flag(packet, field.bytes);
    if (field.number == VV_AFLAGS_ERROR)
      vv_decoder_count(packet->decoder, VV_STAT_android_aflags_errors);
  }
}

static const char *const GAME_MODES[] = {"standard", "perf", "battery"};

static void add_mode_arg(vv_decoder *decoder, size_t mode, const char *suffix, vv_arg_type type,
                         int64_t value) {
  vv_string key = vv_decoder_format(decoder, "%s_mode_%s", GAME_MODES[mode], suffix);
  vv_vec_push(&decoder->args.list, vv_arg_of(key, type, value));
}

static void read_game(vv_packet *packet, vv_text message) {
  vv_decoder *decoder = packet->decoder;
  vv_proto_field in[VV_GAME_MODE_FPS + 1];
  if (!vv_proto_unpack(message, in, VV_LENGTH(in))) return;
  vv_arg_add_named_string(decoder, "package_name",
                          vv_decoder_string(decoder, in[VV_GAME_NAME].bytes));
  vv_arg_add_named(decoder, "uid", VV_ARG_INT, (int64_t)in[VV_GAME_UID].value);
  vv_arg_add_named(decoder, "current_mode", VV_ARG_INT, (int64_t)in[VV_GAME_CURRENT_MODE].value);
  for (size_t mode = 0; mode < VV_LENGTH(GAME_MODES); mode++) {
    add_mode_arg(decoder, mode, "supported", VV_ARG_INT, false);
  }
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number != VV_GAME_MODES || !vv_proto_unpack(field.bytes, in, VV_LENGTH(in))) continue;
    uint64_t mode = in[VV_GAME_MODE].value - 1;
    if (mode >= VV_LENGTH(GAME_MODES)) continue;
    add_mode_arg(decoder, mode, "supported", VV_ARG_INT, true);
    add_mode_arg(decoder, mode, "use_angle", VV_ARG_INT, in[VV_GAME_MODE_USE_ANGLE].value != 0);
    add_mode_arg(decoder, mode, "downscale", VV_ARG_REAL,
                 vv_real_bits(vv_proto_float(in[VV_GAME_MODE_DOWNSCALE].value)));
    add_mode_arg(decoder, mode, "fps", VV_ARG_REAL,
                 vv_real_bits(vv_proto_float(in[VV_GAME_MODE_FPS].value)));
  }
  add_setting(packet, VV_SETTING_GAME);
}

void vv_read_game_interventions(vv_packet *packet, vv_text message) {
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number == VV_GAME_LIST_GAMES) read_game(packet, field.bytes);
  }
}
