// What the recorder read about processes and threads in procfs.
#include "import/proto/reader.h"

enum { KTHREADD_PID = 2 };

// procfs adds what a kernel worker happens to be doing to its name.
static vv_text without_current_work(vv_text name) {
  if (!vv_text_starts(name, "kworker/")) return name;
  size_t size = 0;
  while (size < name.size && name.data[size] != '+' && name.data[size] != '-') size++;
  return (vv_text){name.data, size};
}

// What a task in a container calls itself is the last of its namespaced ids. A listing may be made
// well after the task's first event, so this is kept apart from the order of time.
static void note_inner_id(vv_packet *packet, uint64_t tid, uint64_t pid, vv_proto_field ids) {
  uint64_t last = 0;
  for (uint64_t id; vv_proto_next_value(&ids, VV_WIRE_VARINT, &id);) last = id;
  if (!last) return;
  vv_map_put(&packet->decoder->importer->outer_tids, vv_pack((uint32_t)pid, (uint32_t)last),
             (uint32_t)tid);
}

static void emit_thread(vv_packet *packet, uint64_t tid, uint64_t pid, vv_string name) {
  VV_EMIT(packet->decoder, vv_listed_thread,
          vv_packet_event(packet, VV_KIND_LISTED_THREAD, (uint32_t)tid, VV_THREAD_PROCFS),
          (uint32_t)pid, name);
}

// Leaves the command line in decoder->text, and returns the program's name.
static vv_text join_cmdline(vv_decoder *decoder, vv_text message) {
  vv_text program = {0};
  size_t count = decoder->text.count = 0;
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number != VV_TREE_PROCESS_CMDLINE) continue;
    if (count++) vv_vec_push(&decoder->text, ' ');
    vv_buffer_append(&decoder->text, field.bytes);
    if (count == 1) program = field.bytes;
  }
  // A program that rewrites its command line leaves spaces where the NULs were.
  return count == 1 ? vv_text_split(&program, ' ') : program;
}

static void read_process(vv_packet *packet, vv_text message) {
  vv_decoder *decoder = packet->decoder;
  vv_proto_field in[VV_TREE_PROCESS_CMDLINE_IS_COMM + 1];
  if (!vv_proto_unpack(message, in, VV_LENGTH(in)) || !in[VV_TREE_PROCESS_CMDLINE].number) return;
  vv_text name = join_cmdline(decoder, message), cmdline = vv_buffer_text(&decoder->text);
  if (in[VV_TREE_PROCESS_PPID].value == KTHREADD_PID) {
    name = without_current_work(name);
    cmdline = without_current_work(cmdline);
  }
  uint64_t pid = in[VV_TREE_PROCESS_PID].value;
  vv_listed_process process = {
      .event = vv_packet_event(packet, VV_KIND_LISTED_PROCESS, (uint32_t)pid, 0),
      .parent_pid = (uint32_t)in[VV_TREE_PROCESS_PPID].value,
      .uid = in[VV_TREE_PROCESS_UID].number ? (uint32_t)in[VV_TREE_PROCESS_UID].value : VV_NONE,
      .name = vv_decoder_string(decoder, name),
      .cmdline = vv_decoder_string(decoder, cmdline),
      .start_ts = (int64_t)in[VV_TREE_PROCESS_START_FROM_BOOT].value};
  vv_clocks *clocks = &packet->reader->clocks;
  if (!in[VV_TREE_PROCESS_START_FROM_BOOT].number ||
      !vv_clock_convert(clocks, vv_clock_index(clocks, VV_CLOCK_BOOTTIME, 0), &process.start_ts) ||
      process.start_ts > VV_MAX_TIME || process.start_ts < -VV_MAX_TIME) {
    process.start_ts = VV_NO_TIME;
  }
  *(vv_listed_process *)vv_decoder_append(decoder, sizeof process) = process;
  note_inner_id(packet, pid, pid, in[VV_TREE_PROCESS_NSPID]);
  if (in[VV_TREE_PROCESS_CMDLINE_IS_COMM].value) emit_thread(packet, pid, pid, process.cmdline);
}

void vv_read_process_tree(vv_packet *packet, vv_text message) {
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number == VV_PROCESS_TREE_PROCESSES) read_process(packet, field.bytes);
    vv_proto_field in[VV_TREE_THREAD_NSTID + 1];
    if (field.number != VV_PROCESS_TREE_THREADS || !vv_proto_unpack(field.bytes, in, VV_LENGTH(in)))
      continue;
    uint64_t tid = in[VV_TREE_THREAD_TID].value, pid = in[VV_TREE_THREAD_TGID].value;
    note_inner_id(packet, tid, pid, in[VV_TREE_THREAD_NSTID]);
    emit_thread(
        packet, tid, pid,
        vv_decoder_string(packet->decoder, without_current_work(in[VV_TREE_THREAD_NAME].bytes)));
  }
  if (reader.malformed) vv_decoder_reject(packet->decoder, VV_STAT_packets_malformed, message.data);
}

static const struct process_counter {
  const char *name;
  vv_counter_family family;
  int scale;
} PROCESS_COUNTERS[] = {
    [VV_PROCESS_SAMPLE_VM_SIZE] = {"mem.virt", VV_FAMILY_process_memory, 1024},
    [VV_PROCESS_SAMPLE_VM_RSS] = {"mem.rss", VV_FAMILY_process_memory, 1024},
    [VV_PROCESS_SAMPLE_RSS_ANON] = {"mem.rss.anon", VV_FAMILY_process_memory, 1024},
    [VV_PROCESS_SAMPLE_RSS_FILE] = {"mem.rss.file", VV_FAMILY_process_memory, 1024},
    [VV_PROCESS_SAMPLE_RSS_SHMEM] = {"mem.rss.shmem", VV_FAMILY_process_memory, 1024},
    [VV_PROCESS_SAMPLE_VM_SWAP] = {"mem.swap", VV_FAMILY_process_memory, 1024},
    [VV_PROCESS_SAMPLE_VM_LOCKED] = {"mem.locked", VV_FAMILY_process_memory, 1024},
    [VV_PROCESS_SAMPLE_VM_HWM] = {"mem.rss.watermark", VV_FAMILY_process_memory, 1024},
    [VV_PROCESS_SAMPLE_DMABUF_RSS] = {"mem.dmabuf_rss", VV_FAMILY_process_memory, 1024},
    [VV_PROCESS_SAMPLE_SMAPS_RSS] = {"mem.smaps.rss", VV_FAMILY_smaps, 1024},
    [VV_PROCESS_SAMPLE_SMAPS_PSS] = {"mem.smaps.pss", VV_FAMILY_smaps, 1024},
    [VV_PROCESS_SAMPLE_SMAPS_PSS_ANON] = {"mem.smaps.pss.anon", VV_FAMILY_smaps, 1024},
    [VV_PROCESS_SAMPLE_SMAPS_PSS_FILE] = {"mem.smaps.pss.file", VV_FAMILY_smaps, 1024},
    [VV_PROCESS_SAMPLE_SMAPS_PSS_SHMEM] = {"mem.smaps.pss.smem", VV_FAMILY_smaps, 1024},
    [VV_PROCESS_SAMPLE_SMAPS_SWAP_PSS] = {"mem.smaps.swap.pss", VV_FAMILY_smaps, 1024},
    [VV_PROCESS_SAMPLE_OOM_SCORE_ADJ] = {"oom_score_adj", VV_FAMILY_process_oom_score, 1},
    [VV_PROCESS_SAMPLE_USER_TIME] = {"runtime.user_ns", VV_FAMILY_process_runtime, 1},
    [VV_PROCESS_SAMPLE_KERNEL_TIME] = {"runtime.kernel_ns", VV_FAMILY_process_runtime, 1},
};

// `names` holds those of the counters, once they have been met.
static void read_process_sample(vv_packet *packet, vv_text message, vv_string *names) {
  uint64_t pid = vv_proto_find(message, VV_PROCESS_SAMPLE_PID).value;
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number == VV_PROCESS_SAMPLE_THREADS) {
      emit_thread(packet, vv_proto_find(field.bytes, VV_THREAD_SAMPLE_TID).value, pid, 0);
    }
    if (field.number >= VV_LENGTH(PROCESS_COUNTERS)) continue;
    const struct process_counter *counter = &PROCESS_COUNTERS[field.number];
    if (!counter->name) continue;
    vv_string *name = &names[field.number];
    if (!*name) *name = vv_decoder_literal(packet->decoder, counter->name);
    vv_emit_sample(packet, counter->family, pid, *name,
                   (double)(int64_t)field.value * counter->scale);
  }
}

void vv_read_process_stats(vv_packet *packet, vv_text message) {
  vv_string names[VV_LENGTH(PROCESS_COUNTERS)] = {0};
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number == VV_PROCESS_STATS_PROCESSES) read_process_sample(packet, field.bytes, names);
  }
}
