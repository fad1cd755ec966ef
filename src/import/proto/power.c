// The battery, and the meters that some phones have on their power rails.
#include <math.h>

#include "import/arg_builder.h"
#include "import/proto/reader.h"
#include "wire/fields/system_stats.h"

static void emit_battery(vv_packet *packet, vv_text battery, const char *quantity, double value) {
  vv_string name = battery.size ? vv_decoder_format(packet->decoder, "batt.%.*s.%s",
                                                    VV_TEXT_ARGS(battery), quantity)
                                : vv_decoder_format(packet->decoder, "batt.%s", quantity);
  vv_emit_sample(packet, VV_FAMILY_battery, 0, name, value);
}

static double signed_value(const vv_proto_field *field) { return (double)(int64_t)field->value; }

void vv_read_battery(vv_packet *packet, vv_text message) {
  static const char *const QUANTITIES[] = {[VV_BATTERY_CHARGE_UAH] = "charge_uah",
                                           [VV_BATTERY_CURRENT_UA] = "current_ua",
                                           [VV_BATTERY_CURRENT_AVG_UA] = "current.avg_ua",
                                           [VV_BATTERY_VOLTAGE_UV] = "voltage_uv"};
  vv_proto_field in[VV_LENGTH(QUANTITIES)];
  vv_proto_unpack(message, in, VV_LENGTH(in));
  vv_text name = in[VV_BATTERY_NAME].bytes;
  for (size_t field = 0; field < VV_LENGTH(in); field++) {
    if (QUANTITIES[field] && in[field].number) {
      emit_battery(packet, name, QUANTITIES[field], signed_value(&in[field]));
    }
  }
  if (in[VV_BATTERY_CAPACITY_PERCENT].number) {
    emit_battery(packet, name, "capacity_pct",
                 vv_proto_float(in[VV_BATTERY_CAPACITY_PERCENT].value));
  }
  double microvolts = signed_value(&in[VV_BATTERY_VOLTAGE_UV]);
  if (!in[VV_BATTERY_CHARGE_UAH].number && in[VV_BATTERY_ENERGY_UWH].number && microvolts > 0) {
    emit_battery(packet, name, "charge_uah",
                 trunc(signed_value(&in[VV_BATTERY_ENERGY_UWH]) * 1e6 / microvolts));
  }
  if (in[VV_BATTERY_CURRENT_UA].number && in[VV_BATTERY_VOLTAGE_UV].number) {
    emit_battery(packet, name, "power_mw",
                 trunc(fabs(signed_value(&in[VV_BATTERY_CURRENT_UA]) * microvolts / 1e9)));
  }
}

// What a Pixel's rails feed, by the end of their names.
static const char *const RAIL_USES[][2] = {
    {"M_VDD_CPUCL0", "cpu.little"},
    {"M_VDD_CPUCL0_M", "cpu.little.mem"},
    {"M_VDD_CPUCL1", "cpu.mid"},
    {"M_VDD_CPUCL1_M", "cpu.mid.mem"},
    {"M_VDD_CPUCL2", "cpu.big"},
    {"S_VDD_G3D", "gpu"},
    {"S_VDD_G3D_L2", "gpu.l2"},
    {"M_VDD_TPU", "tpu"},
    {"S_VDD_AOC", "aoc.logic"},
    {"S_VDD_AOC_RET", "aoc.memory"},
    {"M_VDD_INT", "system.fabric"},
    {"M_VDD_MIF", "memory.interface"},
    {"S_VDDQ_MEM", "ddr.a"},
    {"S_VDD2L", "ddr.b"},
    {"S_VDD2L_MEM", "ddr.b"},
    {"S_VDD2H_MEM", "ddr.c"},
    {"S_PLL_MIPI_UFS", "ufs"},
    {"VSYS_PWR_DISP", "display"},
    {"VSYS_PWR_DISPLAY", "display"},
    {"M_DISP", "ldo.main.a.display"},
    {"VSYS_PWR_CAMERA", "camera"},
    {"S_VDD_CAM", "multimedia"},
    {"S_UDFPS", "udfps"},
    {"VSYS_PWR_MODEM", "modem"},
    {"VSYS_PWR_RFFE", "radio.frontend"},
    {"VSYS_PWR_MMWAVE", "mmwave"},
    {"VSYS_PWR_WLAN_BT", "wifi.bt"},
    {"S_GNSS_CORE", "gps"},
    {"M_LLDO1", "ldo.main.a"},
    {"M_LLDO2", "ldo.main.b"},
    {"S_LLDO1", "ldo.sub"},
};

static vv_string rail_name(vv_decoder *decoder, vv_text raw) {
  for (size_t i = 0; i < VV_LENGTH(RAIL_USES); i++) {
    if (vv_text_ends(raw, RAIL_USES[i][0])) {
      return vv_decoder_format(decoder, "power.rails.%s", RAIL_USES[i][1]);
    }
  }
  return vv_decoder_format(decoder, "power.%.*s_uws", VV_TEXT_ARGS(raw));
}

static void read_rail(vv_packet *packet, const vv_proto_field *in, vv_key key) {
  vv_decoder *decoder = packet->decoder;
  vv_text raw = in[VV_RAIL_NAME].bytes;
  if (!raw.data) return;
  vv_arg_add_named_string(decoder, "raw_name", vv_decoder_string(decoder, raw));
  vv_arg_add_named_string(decoder, "subsystem_name",
                          vv_decoder_string(decoder, in[VV_RAIL_SUBSYSTEM].bytes));
  if (key.a) vv_arg_add_named(decoder, "session_uuid", VV_ARG_UINT, (int64_t)key.a);
  uint32_t index = vv_keyset_add(&packet->reader->rail_keys, key);
  *vv_vec_ensure(&packet->reader->rails, index) =
      (vv_power_rail){rail_name(decoder, raw), vv_arg_finish(decoder)};
}

static void read_energy(vv_packet *packet, const vv_proto_field *in, vv_key key) {
  vv_clocks *clocks = &packet->reader->clocks;
  uint32_t index = vv_keyset_find(&packet->reader->rail_keys, key);
  if (index == VV_NONE) return vv_decoder_count(packet->decoder, VV_STAT_counters_unknown);
  vv_event event = vv_packet_event(packet, VV_KIND_SAMPLE, 0, VV_FAMILY_power_rail);
  if (in[VV_ENERGY_TIMESTAMP_MS].number && packet->unconverted_clock == VV_NONE) {
    event.ts = (int64_t)(in[VV_ENERGY_TIMESTAMP_MS].value * 1000000);
    if (!vv_clock_convert(clocks, vv_clock_index(clocks, VV_CLOCK_BOOTTIME, 0), &event.ts)) {
      return vv_decoder_count(packet->decoder, VV_STAT_clock_sync_failure);
    }
  }
  vv_emit_origin(packet->decoder, vv_event_as(event, VV_KIND_PACKET_ORIGIN, 0),
                 packet->scanned->bytes.data, 0);
  vv_power_rail rail = packet->reader->rails.items[index];
  VV_EMIT(packet->decoder, vv_sample, event, (double)in[VV_ENERGY_MICROWATT_SECONDS].value,
          rail.name, rail.args);
}

void vv_read_power_rails(vv_packet *packet, vv_text message) {
  uint64_t session = vv_proto_find(message, VV_POWER_RAILS_SESSION).value;
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    vv_proto_field in[VV_RAIL_SUBSYSTEM + 1];
    if (!vv_proto_unpack(field.bytes, in, VV_LENGTH(in))) continue;
    vv_key key = {session, in[VV_RAIL_INDEX].value, 0};
    if (field.number == VV_POWER_RAILS_DESCRIPTORS) read_rail(packet, in, key);
    if (field.number == VV_POWER_RAILS_ENERGY) read_energy(packet, in, key);
  }
}
