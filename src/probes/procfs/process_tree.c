#include "probes/procfs/process_tree.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/system.h"
#include "probes/procfs/status.h"
#include "wire/fields/packet.h"

enum { LONGEST_COMMAND_LINE = 4096, PACKET_SIZE = 16 << 10 };

enum { WAITING, DESCRIBED };

void vv_process_tree_renew(vv_process_tree *tree, uint32_t tid) {
  if (!tid || vv_map_get(&tree->known, tid) == WAITING) return;
  vv_map_put(&tree->known, tid, WAITING);
  vv_vec_push(&tree->waiting, tid);
}

void vv_process_tree_note(vv_process_tree *tree, uint32_t tid) {
  if (vv_map_get(&tree->known, tid) == VV_NONE) vv_process_tree_renew(tree, tid);
}

void vv_process_tree_forget(vv_process_tree *tree, uint32_t tid) { vv_map_take(&tree->known, tid); }

static void note_thread(uint32_t tid, void *tree) { vv_process_tree_note(tree, tid); }

static void note_process(uint32_t pid, void *tree) {
  char folder[64];
  snprintf(folder, sizeof folder, "/proc/%u/task", pid);
  vv_each_task(folder, note_thread, tree);
}

void vv_process_tree_note_all(vv_process_tree *tree) { vv_each_task("/proc", note_process, tree); }

// The first id is the task's own, and the others are what it is called in containers.
static void put_inner_ids(vv_proto_writer *out, uint32_t field, const vv_task_status *status) {
  vv_text ids = vv_task_status_value(status, "NSpid");
  vv_text_split(&ids, '\t');
  for (int64_t id; ids.size && vv_text_to_int(vv_text_split(&ids, '\t'), &id);) {
    vv_put_varint(out, field, (uint64_t)id);
  }
}

// Returns its size, which is 0 for a kernel thread, a zombie, and a process in the middle of exec.
static size_t read_command_line(uint32_t pid, char text[LONGEST_COMMAND_LINE]) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%u/cmdline", pid);
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return 0;
  ssize_t size = read(fd, text, LONGEST_COMMAND_LINE);
  close(fd);
  return size > 0 ? (size_t)size : 0;
}

static void put_command_line(vv_proto_writer *out, vv_text words, const vv_task_status *status) {
  while (words.size && !words.data[words.size - 1]) words.size--;
  if (!words.size) {
    words = vv_task_status_value(status, "Name");
    vv_put_varint(out, VV_TREE_PROCESS_CMDLINE_IS_COMM, 1);
  }
  while (words.data) vv_put_text(out, VV_TREE_PROCESS_CMDLINE, vv_text_split(&words, '\0'));
}

static void put_process(vv_process_tree *tree, uint32_t pid, const vv_task_status *status) {
  vv_proto_writer *out = &tree->tree;
  char text[LONGEST_COMMAND_LINE];
  vv_text command_line = {text, read_command_line(pid, text)};
  bool has_memory = vv_task_status_value(status, "VmSize").size;
  if (!command_line.size && has_memory) vv_vec_push(&tree->in_exec, pid);
  size_t process = vv_put_begin(out, VV_PROCESS_TREE_PROCESSES);
  vv_put_varint(out, VV_TREE_PROCESS_PID, pid);
  vv_put_varint(out, VV_TREE_PROCESS_PPID, vv_task_status_number(status, "PPid"));
  vv_put_varint(out, VV_TREE_PROCESS_UID, vv_task_status_number(status, "Uid"));
  put_command_line(out, command_line, status);
  if (vv_task_status_number(status, "Kthread")) vv_put_varint(out, VV_TREE_PROCESS_IS_KTHREAD, 1);
  put_inner_ids(out, VV_TREE_PROCESS_NSPID, status);
  vv_put_end(out, process);
}

static void describe(vv_process_tree *tree, uint32_t tid) {
  vv_proto_writer *out = &tree->tree;
  vv_task_status status;
  if (vv_map_get(&tree->known, tid) != WAITING) return;  // it has ended since
  vv_map_put(&tree->known, tid, DESCRIBED);
  uint32_t pid = vv_task_status_read(&status, tid) ? vv_task_status_number(&status, "Tgid") : 0;
  if (!pid) {
    vv_process_tree_forget(tree, tid);
    return;
  }
  if (pid == tid) put_process(tree, pid, &status);
  vv_process_tree_note(tree, pid);
  size_t thread = vv_put_begin(out, VV_PROCESS_TREE_THREADS);
  vv_put_varint(out, VV_TREE_THREAD_TID, tid);
  vv_put_varint(out, VV_TREE_THREAD_TGID, pid);
  vv_put_text(out, VV_TREE_THREAD_NAME, vv_task_status_value(&status, "Name"));
  if (pid != tid) put_inner_ids(out, VV_TREE_THREAD_NSTID, &status);
  vv_put_end(out, thread);
}

// A packet has the time from before its tasks were read, when none of them had ended.
void vv_process_tree_write(vv_process_tree *tree) {
  vv_proto_writer *out = &tree->tree;
  bool dropped = false;
  for (size_t next = 0; next < tree->waiting.count && !dropped;) {
    out->size = 0;
    vv_put_varint(out, VV_PACKET_TIMESTAMP, vv_boot_time());
    size_t message = vv_put_begin(out, VV_PACKET_PROCESS_TREE);
    while (next < tree->waiting.count && out->size < PACKET_SIZE) {
      describe(tree, tree->waiting.items[next++]);
    }
    if (out->size == message) continue;
    vv_put_end(out, message);
    dropped = out->failed || !vv_chunk_write(&tree->writer, vv_proto_written(out), (vv_text){0});
  }
  tree->waiting.count = 0;
  uint32_t epoch = tree->writer.source ? atomic_load(&tree->writer.source->epoch) : 0;
  if (dropped || epoch != tree->epoch) vv_map_free(&tree->known);
  tree->epoch = epoch;
  VV_EACH (pid, &tree->in_exec) vv_process_tree_renew(tree, *pid);
  tree->in_exec.count = 0;
}

void vv_process_tree_free(vv_process_tree *tree) {
  vv_chunk_writer_close(&tree->writer);
  vv_map_free(&tree->known);
  vv_vec_free(&tree->waiting);
  vv_vec_free(&tree->in_exec);
  vv_proto_free(&tree->tree);
}
