#include <unistd.h>

#include "field/window.h"
#include "rewrite/cut.h"
#include "rewrite/redact.h"
#include "wire/fields/packet.h"

typedef struct {
  const vv_capture *capture;
  bool has_read_packets;
  vv_map users_pids;
} app_search;

static int rewound(int fd) {
  lseek(fd, 0, SEEK_SET);
  return fd;
}

// The service vouches for the user and the process behind each packet.
static void find_users_processes(app_search *self, vv_text packets) {
  vv_proto_reader reader = vv_proto_read(packets);
  for (vv_proto_field packet; vv_proto_next(&reader, &packet);) {
    const vv_proto_field uid = vv_proto_find(packet.bytes, VV_PACKET_TRUSTED_UID);
    if (!uid.number || uid.value != self->capture->peer.uid) continue;
    vv_map_put(&self->users_pids, vv_proto_find(packet.bytes, VV_PACKET_TRUSTED_PID).value, true);
  }
  self->has_read_packets = true;
}

// Any process can take the app's name, and another user's copy of the app is not the caller's.
static bool belongs_to_app(app_search *self, const vv_original *recording,
                           const vv_process *process) {
  const vv_capture *capture = self->capture;
  vv_text name = vv_trace_text(recording->trace, process->name);
  if (process->pid == capture->peer.pid) return true;
  if (!vv_text_is(vv_text_split(&name, ':'), capture->caller->package_name)) return false;
  if (process->uid != VV_NONE) return process->uid == capture->peer.uid;
  if (!self->has_read_packets) find_users_processes(self, recording->packets);
  return vv_map_get(&self->users_pids, (uint64_t)process->pid) != VV_NONE;
}

static bool choose_app(void *context, const vv_original *recording, bool *is_chosen,
                       vv_error *error) {
  app_search *self = context;
  const vv_trace *trace = recording->trace;
  bool found = false;
  for (uint32_t upid = 1; upid < trace->processes.count; upid++) {
    found |= is_chosen[upid] = belongs_to_app(self, recording, &trace->processes.items[upid]);
  }
  return found || vv_fail(error, "the preset recorded nothing of process %d (%s)",
                          (int)self->capture->peer.pid, self->capture->caller->package_name);
}

static bool redact(const vv_capture *capture, int recording, vv_trace_file *out, vv_error *error) {
  app_search search = {.capture = capture};
  bool written =
      vv_redact_to(&(vv_rewrite_io){rewound(recording), vv_write_packets, .context = out},
                   (vv_process_choice){choose_app, &search}, error);
  vv_map_free(&search.users_pids);
  return written;
}

static bool cut(const vv_capture *capture, int recording, vv_trace_file *out,
                vv_written_window *written, vv_error *error) {
  const vv_rewrite_io io = {rewound(recording), vv_write_packets, .context = out};
  const vv_cut_request window = {.from = {capture->from_ns, true}, .to = {capture->to_ns, true}};
  vv_cut_result result;
  if (!vv_cut(&io, &window, &result, error) || !vv_trace_file_commit(out, error)) return false;
  written->recorded_from = result.whole_from;
  return (written->outline = vv_trace_open(out->path, error));
}

bool vv_write_system_window(const vv_capture *capture, int recording, vv_trace_file *out,
                            vv_written_window *written, vv_error *error) {
  if (!capture->policy->redact) return cut(capture, recording, out, written, error);
  vv_trace_file redacted = {.fd = -1};
  bool is_written = vv_scratch_trace_open(&redacted, capture->draft.folder.text, error) &&
                    redact(capture, recording, &redacted, error) &&
                    cut(capture, redacted.fd, out, written, error);
  vv_trace_file_close(&redacted);
  return is_written;
}
