#include "record/tally.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "import/source/source.h"
#include "probes/kernel/bundle.h"
#include "service/store_format.h"
#include "wire/fields/ftrace.h"
#include "wire/fields/packet.h"
#include "wire/fields/track_event.h"

enum { MOST_NAMES = 16, LONGEST_TEXT = 400, BLOCK_SIZE = 256 << 10 };

#define EACH_FIELD(field, message)                                                      \
  for (vv_proto_reader reader_ = vv_proto_read(message); reader_.at; reader_.at = NULL) \
    for (vv_proto_field field; vv_proto_next(&reader_, &(field));)

static const char *copy(vv_tally *tally, vv_text text) {
  text = vv_text_trim(text);
  char *string = vv_arena_alloc(&tally->texts, VV_MIN(text.size, LONGEST_TEXT) + 1);
  string[VV_MIN(text.size, LONGEST_TEXT)] = '\0';
  return text.size ? memcpy(string, text.data, VV_MIN(text.size, LONGEST_TEXT)) : string;
}

static void add_name(vv_tally *tally, vv_tallied_names *names, vv_text name) {
  if (!name.size || names->count == MOST_NAMES) return;
  const char *string = copy(tally, name);
  VV_EACH (known, names) {
    if (!strcmp(*known, string)) return;
  }
  vv_vec_push(names, string);
}

static vv_tallied_process *process_of(vv_tally *tally, uint64_t pid) {
  uint32_t *index = vv_map_at(&tally->process_index, pid);
  if (*index == VV_NONE) {
    *index = (uint32_t)tally->processes.count;
    vv_vec_push(&tally->processes, (vv_tallied_process){.pid = (uint32_t)pid});
  }
  return &tally->processes.items[*index];
}

static void name_process(vv_tally *tally, vv_tallied_process *process, vv_text name) {
  if (name.size && !(process->name && vv_text_is(name, process->name))) {
    process->name = copy(tally, name);
  }
}

static uint64_t count_varints(vv_text packed) {
  uint64_t count = 0;
  for (size_t i = 0; i < packed.size; i++) count += (uint8_t)packed.data[i] < 0x80;
  return count;
}

// A marker is a letter, a bar, and its process.
static void count_kernel_event(vv_tally *tally, vv_text event) {
  tally->kernel_events++;
  EACH_FIELD(field, event) {
    tally->switches += field.number == VV_FTRACE_SCHED_SWITCH;
    if (field.number == VV_FTRACE_GENERIC) {
      vv_text name = vv_proto_find(field.bytes, VV_GENERIC_EVENT_NAME).bytes;
      tally->inferred_switches += vv_text_is(name, VV_INFERRED_SWITCH);
    }
    if (field.number != VV_FTRACE_PRINT) continue;
    vv_text text = vv_proto_find(field.bytes, VV_PRINT_BUF).bytes;
    int64_t pid;
    if (text.size < 3 || text.data[1] != '|') continue;
    text = vv_text_skip(text, 2);
    if (!vv_text_consume_int(&text, &pid)) continue;
    tally->markers++;
    process_of(tally, (uint64_t)pid)->markers++;
  }
}

static void count_bundle(vv_tally *tally, vv_text bundle) {
  EACH_FIELD(field, bundle) {
    if (field.number == VV_BUNDLE_EVENT) count_kernel_event(tally, field.bytes);
    if (field.number == VV_BUNDLE_LOST_EVENTS) tally->has_kernel_gaps |= field.value != 0;
    if (field.number != VV_BUNDLE_COMPACT_SCHED) continue;
    uint64_t switches =
        count_varints(vv_proto_find(field.bytes, VV_COMPACT_SWITCH_NEXT_PRIO).bytes);
    tally->switches += switches;
    tally->kernel_events +=
        switches + count_varints(vv_proto_find(field.bytes, VV_COMPACT_WAKING_PRIO).bytes);
  }
}

static void read_ftrace_stats(vv_tally *tally, vv_text stats) {
  uint64_t overruns = 0;
  EACH_FIELD(field, stats) {
    if (field.number == VV_FTRACE_STATS_CPU_STATS) {
      overruns += vv_proto_find(field.bytes, VV_CPU_STATS_OVERRUN).value;
    } else if (field.number == VV_FTRACE_STATS_UNKNOWN_EVENTS) {
      add_name(tally, &tally->unknown_events, field.bytes);
    } else if (field.number == VV_FTRACE_STATS_FAILED_EVENTS) {
      add_name(tally, &tally->ftrace_failures, field.bytes);
    } else if (field.number == VV_FTRACE_STATS_ATRACE_ERRORS) {
      add_name(tally, &tally->atrace_failures, field.bytes);
    }
  }
  if (vv_proto_find(stats, VV_FTRACE_STATS_PHASE).value != VV_FTRACE_PHASE_END) {
    tally->overruns_at_start = overruns;
  } else if (overruns > tally->overruns_at_start) {
    tally->kernel_events_lost = overruns - tally->overruns_at_start;
  }
}

// Each has the totals so far.
static void read_trace_stats(vv_tally *tally, vv_text stats) {
  tally->packets_lost = tally->chunks_discarded = tally->chunks_overwritten = 0;
  EACH_FIELD(field, stats) {
    if (field.number == VV_TRACE_STATS_FLUSHES_FAILED) tally->failed_flushes = field.value;
    if (field.number == VV_TRACE_STATS_INVALID_PACKETS) tally->packets_lost += field.value;
    if (field.number != VV_TRACE_STATS_BUFFER_STATS) continue;
    vv_proto_field buffer[VV_BUFFER_STATS_TRACE_WRITER_PACKET_LOSS + 1];
    vv_proto_unpack(field.bytes, buffer, VV_LENGTH(buffer));
    tally->packets_lost += buffer[VV_BUFFER_STATS_TRACE_WRITER_PACKET_LOSS].value;
    tally->chunks_discarded += buffer[VV_BUFFER_STATS_CHUNKS_DISCARDED].value;
    tally->chunks_overwritten += buffer[VV_BUFFER_STATS_CHUNKS_OVERWRITTEN].value;
  }
}

static void read_process_tree(vv_tally *tally, vv_text tree) {
  EACH_FIELD(field, tree) {
    if (field.number != VV_PROCESS_TREE_PROCESSES) continue;
    name_process(tally, process_of(tally, vv_proto_find(field.bytes, VV_TREE_PROCESS_PID).value),
                 vv_proto_find(field.bytes, VV_TREE_PROCESS_CMDLINE).bytes);
  }
}

static void read_track(vv_tally *tally, vv_text track) {
  vv_text described = vv_proto_find(track, VV_TRACK_PROCESS).bytes;
  if (!described.size) return;
  vv_tallied_process *process =
      process_of(tally, vv_proto_find(described, VV_PROCESS_DESCRIPTOR_PID).value);
  process->has_track_events = true;
  name_process(tally, process, vv_proto_find(described, VV_PROCESS_DESCRIPTOR_NAME).bytes);
}

static void read_packages(vv_tally *tally, vv_text list) {
  EACH_FIELD(field, list) {
    vv_proto_field package[VV_PACKAGE_INFO_PROFILEABLE_FROM_SHELL + 1];
    if (field.number != VV_PACKAGES_LIST_PACKAGES) continue;
    vv_proto_unpack(field.bytes, package, VV_LENGTH(package));
    vv_vec_push(&tally->packages,
                (vv_tallied_package){copy(tally, package[VV_PACKAGE_INFO_NAME].bytes),
                                     package[VV_PACKAGE_INFO_DEBUGGABLE].value ||
                                         package[VV_PACKAGE_INFO_PROFILEABLE_FROM_SHELL].value});
  }
}

static void read_service_event(vv_tally *tally, vv_text event, uint64_t time) {
  if (vv_proto_find(event, VV_SERVICE_EVENT_TRACING_STARTED).value) tally->started_at = time;
  if (vv_proto_find(event, VV_SERVICE_EVENT_TRACING_DISABLED).value) tally->ended_at = time;
}

static void count_stream(vv_tally *tally, vv_source *source, bool may_be_compressed);

static void count_compressed(vv_tally *tally, const vv_proto_field *field) {
  vv_source *input = vv_source_of_memory(field->bytes);
  vv_source *packets = field->number == VV_PACKET_COMPRESSED_PACKETS ? vv_source_inflate_zlib(input)
                                                                     : vv_source_unzstd(input);
  count_stream(tally, packets, false);
  vv_source_free(packets);
  vv_source_free(input);
}

// False if it is the service's own.
static bool read_content(vv_tally *tally, const vv_proto_field *content, uint64_t time) {
  switch (content->number) {
    case VV_PACKET_FTRACE_EVENTS:
      count_bundle(tally, content->bytes);
      return true;
    case VV_PACKET_FTRACE_STATS:
      read_ftrace_stats(tally, content->bytes);
      return true;
    case VV_PACKET_PROCESS_TREE:
      read_process_tree(tally, content->bytes);
      return true;
    case VV_PACKET_TRACK_DESCRIPTOR:
      read_track(tally, content->bytes);
      return true;
    case VV_PACKET_PACKAGES_LIST:
      read_packages(tally, content->bytes);
      return true;
    case VV_PACKET_TRACE_STATS:
      read_trace_stats(tally, content->bytes);
      return false;
    case VV_PACKET_SERVICE_EVENT:
      read_service_event(tally, content->bytes, time);
      return false;
    case VV_PACKET_TRIGGER:
    case VV_PACKET_CLONE_SNAPSHOT_TRIGGER:
      add_name(tally, &tally->triggers,
               vv_proto_find(content->bytes, VV_TRIGGER_PACKET_NAME).bytes);
      return false;
    default:
      return content->number != VV_PACKET_CLOCK_SNAPSHOT &&
             content->number != VV_PACKET_TRACE_CONFIG &&
             content->number != VV_PACKET_SYSTEM_INFO &&
             content->number != VV_PACKET_SYNCHRONIZATION_MARKER;
  }
}

VV_INLINE void count_packet(vv_tally *tally, vv_text packet, bool may_be_compressed) {
  uint32_t number = 0;
  vv_text bytes = {0};
  uint64_t time = 0, sequence = 0;
  EACH_FIELD(field, packet) {
    if (field.number == VV_PACKET_SEQUENCE_ID) sequence = field.value;
    if (field.number == VV_PACKET_TIMESTAMP) time = field.value;
    if (field.type != VV_WIRE_BYTES || field.number == VV_PACKET_INTERNED_DATA ||
        field.number == VV_PACKET_DEFAULTS) {
      continue;
    }
    number = field.number;
    bytes = field.bytes;
  }
  if (VV_LIKELY(number == VV_PACKET_TRACK_EVENT && sequence != VV_SERVICE_SEQUENCE)) {
    tally->packets[VV_PACKET_TRACK_EVENT]++;
    return;
  }
  const vv_proto_field content = {.number = number, .bytes = bytes};
  if (number == VV_PACKET_COMPRESSED_PACKETS || number == VV_PACKET_ZSTD_COMPRESSED_PACKETS) {
    if (may_be_compressed) count_compressed(tally, &content);
  } else if (read_content(tally, &content, time) && number && sequence != VV_SERVICE_SEQUENCE) {
    tally->packets[number < VV_TALLIED_FIELDS ? number : 0]++;
  }
}

static void count_stream(vv_tally *tally, vv_source *source, bool may_be_compressed) {
  for (size_t wanted = BLOCK_SIZE;;) {
    vv_text block = vv_source_peek(source, wanted);
    vv_proto_reader reader = vv_proto_read(block);
    size_t used = 0;
    for (vv_proto_field packet; vv_proto_next(&reader, &packet);) {
      count_packet(tally, packet.bytes, may_be_compressed);
      used = (size_t)((const char *)reader.at - block.data);
    }
    if (!used && (block.size < wanted || wanted > 2 * (size_t)VV_MAX_PACKET_SIZE)) return;
    vv_source_skip(source, used);
    wanted = used ? BLOCK_SIZE : 2 * wanted;
  }
}

bool vv_tally_file(vv_tally *tally, const char *path, vv_error *error) {
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return vv_fail(error, "%s: %s", path, strerror(errno));
  vv_source *source = vv_source_of_fd(fd);
  count_stream(tally, source, true);
  bool was_read =
      source->state != VV_SOURCE_FAILED || vv_fail(error, "%s: %s", path, source->failure.message);
  vv_source_free(source);
  close(fd);
  return was_read;
}

void vv_tally_free(vv_tally *tally) {
  vv_vec_free(&tally->unknown_events);
  vv_vec_free(&tally->ftrace_failures);
  vv_vec_free(&tally->atrace_failures);
  vv_vec_free(&tally->triggers);
  vv_vec_free(&tally->processes);
  vv_vec_free(&tally->packages);
  vv_map_free(&tally->process_index);
  vv_arena_free(&tally->texts);
  *tally = (vv_tally){0};
}
