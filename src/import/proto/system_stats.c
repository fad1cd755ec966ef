// What the recorder polls about the whole system, in procfs and sysfs.
#include "wire/fields/system_stats.h"
#include "import/proto/reader.h"

static const char *const MEMINFO_NAMES[] = {
#include "wire/fields/meminfo_names.def"
};

static const char *const VMSTAT_NAMES[] = {
#include "wire/fields/vmstat_names.def"
};

static const char *const PRESSURE_NAMES[] = {"psi.resource.unspecified",
                                             "psi.cpu.some",
                                             "psi.cpu.full",
                                             "psi.io.some",
                                             "psi.io.full",
                                             "psi.mem.some",
                                             "psi.mem.full"};

static const struct keyed_list {
  vv_counter_family family;
  const char *const *names;
  size_t count;
  double scale;
} MEMINFO = {VV_FAMILY_meminfo, MEMINFO_NAMES, VV_LENGTH(MEMINFO_NAMES), 1024},
  VMSTAT = {VV_FAMILY_vmstat, VMSTAT_NAMES, VV_LENGTH(VMSTAT_NAMES), 1},
  PRESSURE = {VV_FAMILY_psi, PRESSURE_NAMES, VV_LENGTH(PRESSURE_NAMES), 1};

void vv_emit_sample(vv_packet *packet, vv_counter_family family, uint64_t subject, vv_string name,
                    double value) {
  VV_EMIT(packet->decoder, vv_sample,
          vv_packet_event(packet, VV_KIND_SAMPLE, (uint32_t)subject, family), value, name, 0);
}

static void emit_named(vv_packet *packet, vv_counter_family family, const char *name,
                       double value) {
  vv_emit_sample(packet, family, 0, vv_decoder_literal(packet->decoder, name), value);
}

static void read_keyed(vv_packet *packet, const struct keyed_list *list, const vv_proto_field *in) {
  uint64_t key = in[VV_POLLED_KEY].value;
  if (key >= list->count) return vv_decoder_count(packet->decoder, VV_STAT_counters_unknown);
  emit_named(packet, list->family, list->names[key],
             (double)in[VV_POLLED_VALUE].value * list->scale);
}

static void read_cpu_times(vv_packet *packet, const vv_proto_field *in) {
  static const char *const NAMES[] = {"user",    "user_nice", "system_mode", "idle",
                                      "io_wait", "irq",       "softirq",     "steal"};
  if (!in[VV_CPU_TIMES_CPU].number || in[VV_CPU_TIMES_CPU].value >= VV_MAX_CPUS) return;
  for (size_t i = 0; i < VV_LENGTH(NAMES); i++) {
    vv_emit_sample(packet, VV_FAMILY_cpustat, in[VV_CPU_TIMES_CPU].value,
                   vv_decoder_format(packet->decoder, "cpu.times.%s_ns", NAMES[i]),
                   (double)in[VV_CPU_TIMES_FIRST + i].value);
  }
}

static void read_idle_states(vv_packet *packet, vv_text message) {
  uint64_t cpu = vv_proto_find(message, VV_IDLE_STATES_CPU).value;
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; cpu < VV_MAX_CPUS && vv_proto_next(&reader, &field);) {
    vv_text state = vv_proto_find(field.bytes, VV_POLLED_KEY).bytes;
    if (field.number != VV_IDLE_STATES_ENTRIES || !state.data) continue;
    vv_emit_sample(
        packet, VV_FAMILY_cpu_idle_state, cpu,
        vv_decoder_format(packet->decoder, "cpuidle%u.%.*s", (unsigned)cpu, VV_TEXT_ARGS(state)),
        (double)vv_proto_find(field.bytes, VV_POLLED_VALUE).value);
  }
}

static void read_entry(vv_packet *packet, const vv_proto_field *entry) {
  vv_decoder *decoder = packet->decoder;
  vv_proto_field in[VV_CPU_TIMES_LAST + 1];
  if (!vv_proto_unpack(entry->bytes, in, VV_LENGTH(in))) {
    return vv_decoder_reject(decoder, VV_STAT_packets_malformed, entry->bytes.data);
  }
  double value = (double)in[VV_POLLED_VALUE].value;
  vv_text key = in[VV_POLLED_KEY].bytes.data ? in[VV_POLLED_KEY].bytes : vv_text_of("");
  switch (entry->number) {
    case VV_SYS_STATS_MEMINFO:
      return read_keyed(packet, &MEMINFO, in);
    case VV_SYS_STATS_VMSTAT:
      return read_keyed(packet, &VMSTAT, in);
    case VV_SYS_STATS_PSI:
      return read_keyed(packet, &PRESSURE, in);
    case VV_SYS_STATS_CPU_STAT:
      return read_cpu_times(packet, in);
    case VV_SYS_STATS_CPUIDLE_STATE:
      return read_idle_states(packet, entry->bytes);
    case VV_SYS_STATS_NUM_IRQ:
    case VV_SYS_STATS_NUM_SOFTIRQ: {
      bool is_soft = entry->number == VV_SYS_STATS_NUM_SOFTIRQ;
      vv_string name = vv_decoder_format(decoder, "num_%sirq (id: %u)", is_soft ? "soft" : "",
                                         (unsigned)in[VV_POLLED_KEY].value);
      return vv_emit_sample(packet, is_soft ? VV_FAMILY_num_softirq : VV_FAMILY_num_irq, 0, name,
                            value);
    }
    case VV_SYS_STATS_DEVFREQ:
      return vv_emit_sample(packet, VV_FAMILY_clock_frequency, 0,
                            vv_decoder_format(decoder, "%.*s Frequency", VV_TEXT_ARGS(key)), value);
    case VV_SYS_STATS_THERMAL_ZONE:
      return vv_emit_sample(packet, VV_FAMILY_thermal_zone, 0,
                            vv_decoder_string(decoder, in[VV_THERMAL_ZONE_TYPE].bytes), value);
    default:
      vv_decoder_count(decoder, VV_STAT_counters_unknown);
  }
}

void vv_read_system_stats(vv_packet *packet, vv_text message) {
  uint32_t cpu = 0;
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    double value = (double)field.value;
    if (field.number == VV_SYS_STATS_CPUFREQ_KHZ) {
      vv_string name = vv_decoder_literal(packet->decoder, "cpufreq");
      for (uint64_t khz; cpu < VV_MAX_CPUS && vv_proto_next_value(&field, VV_WIRE_VARINT, &khz);) {
        vv_emit_sample(packet, VV_FAMILY_cpu_frequency, cpu++, name, (double)khz);
      }
    } else if (field.number == VV_SYS_STATS_GPUFREQ) {
      for (uint64_t frequency; vv_proto_next_value(&field, VV_WIRE_VARINT, &frequency);) {
        emit_named(packet, VV_FAMILY_gpu_frequency, "gpufreq", (double)frequency);
      }
    } else if (field.number == VV_SYS_STATS_NUM_FORKS) {
      emit_named(packet, VV_FAMILY_num_forks, "num_forks", value);
    } else if (field.number == VV_SYS_STATS_NUM_IRQ_TOTAL) {
      emit_named(packet, VV_FAMILY_num_irq_total, "num_irq_total", value);
    } else if (field.number == VV_SYS_STATS_NUM_SOFTIRQ_TOTAL) {
      emit_named(packet, VV_FAMILY_num_softirq_total, "num_softirq_total", value);
    } else if (field.type == VV_WIRE_BYTES) {
      read_entry(packet, &field);
    }
  }
}

static void read_cpu(vv_decoder *decoder, vv_text message, uint32_t number) {
  vv_trace *trace = decoder->importer->trace;
  vv_cpu *cpu = vv_vec_ensure(&trace->cpus, number);
  *cpu = (vv_cpu){.is_known = true};
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number == VV_CPU_INFO_PROCESSOR && field.bytes.size) {
      cpu->processor = vv_decoder_string(decoder, field.bytes);
    }
    if (field.number == VV_CPU_INFO_CAPACITY) cpu->capacity = (uint32_t)field.value;
    if (field.number != VV_CPU_INFO_FREQUENCIES) continue;
    for (uint64_t khz; vv_proto_next_value(&field, VV_WIRE_VARINT, &khz);) {
      cpu->highest_khz = VV_MAX(cpu->highest_khz, (uint32_t)khz);
      vv_vec_push(&trace->cpu_frequencies, (vv_cpu_frequency){number, (uint32_t)khz});
    }
  }
}

void vv_read_cpu_info(vv_packet *packet, vv_text message) {
  uint32_t count = 0;
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; count < VV_MAX_CPUS && vv_proto_next(&reader, &field);) {
    if (field.number == VV_CPU_INFO_CPUS) read_cpu(packet->decoder, field.bytes, count++);
  }
}
