#include "field/package_trace.h"

#include <unistd.h>

#include "analysis/check/result.h"
#include "base/write_all.h"
#include "model/trace.h"
#include "rewrite/cut.h"
#include "rewrite/redact.h"
#include "service/trace_file.h"
#include "wire/fields/packet.h"

typedef struct {
  const vv_capture *capture;
  bool has_read_packets;
  vv_map users_pids;
} app_search;

static bool write_packets(void *sink, vv_text packets, vv_error *error) {
  return ((vv_trace_sink *)sink)->write(sink, packets, error);
}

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
  bool written = vv_redact_to(&(vv_rewrite_io){rewound(recording), write_packets, .context = out},
                              (vv_process_choice){choose_app, &search}, error);
  vv_map_free(&search.users_pids);
  return written;
}

// The service never heard of the trigger, so it is marked here. That also makes the trace reach the
// window when the app has been silent throughout it.
static bool mark_trigger(const vv_request *request, int recording, vv_error *error) {
  uint8_t memory[256];
  vv_proto_writer out = vv_proto_into(memory, sizeof memory);
  size_t packet = vv_put_begin(&out, VV_TRACE_PACKET);
  vv_put_varint(&out, VV_PACKET_TIMESTAMP, (uint64_t)request->elapsed_realtime_ns);
  vv_put_varint(&out, VV_PACKET_SEQUENCE_ID, VV_SERVICE_SEQUENCE);
  size_t trigger = vv_put_begin(&out, VV_PACKET_TRIGGER);
  vv_put_string(&out, VV_TRIGGER_PACKET_NAME, request->trigger);
  vv_put_end(&out, trigger);
  vv_put_end(&out, packet);
  lseek(recording, 0, SEEK_END);
  return vv_write_all(recording, vv_proto_written(&out)) || vv_fail_on_path("the recording", error);
}

static bool write_window(const vv_capture *capture, int source, const char *path,
                         vv_trace_span *span, vv_error *error) {
  const vv_cut_request window = {.from = {capture->from_ns, true}, .to = {capture->to_ns, true}};
  vv_cut_result cut = {0};
  vv_trace_file file;
  bool written = vv_trace_file_init(&file, path, true, error) &&
                 vv_cut(&(vv_rewrite_io){rewound(source), write_packets, .context = &file}, &window,
                        &cut, error) &&
                 vv_trace_file_commit(&file, error);
  vv_trace_file_close(&file);
  int64_t first = VV_MAX(cut.trace_start, capture->from_ns);
  span->history_ns = VV_MAX(capture->request.elapsed_realtime_ns - first, 0);
  return written && vv_sync_path(path, error);
}

static bool write_stats(const vv_capture *capture, const char *trace_path, vv_trace_span *span,
                        vv_error *error) {
  vv_trace *trace = vv_trace_open(trace_path, error);
  if (!trace) return false;
  span->start_ns = trace->start_ts;
  span->end_ns = trace->end_ts;
  // History that the rings never had is a shortfall, and not a loss.
  vv_check_options window = VV_CHECK_DEFAULTS;
  window.from_ts = capture->request.elapsed_realtime_ns - span->history_ns;
  window.to_ts = capture->to_ns;
  vv_check_result *result = vv_check_trust(trace, &window, error);
  char *stats = result ? vv_check_stats_json(result, error) : NULL;
  vv_check_free(result);
  vv_trace_close(trace);
  const vv_path path = vv_path_in(capture->draft.folder.text, VV_STATS_FILE);
  bool written = stats && vv_write_durably(path.text, vv_text_of(stats), error);
  free(stats);
  return written;
}

bool vv_package_trace(const vv_capture *capture, int recording, vv_trace_span *span,
                      vv_error *error) {
  const char *folder = capture->draft.folder.text;
  const vv_path path = vv_path_in(folder, VV_TRACE_FILE);
  vv_trace_file redacted = {.fd = -1};
  bool redacts = capture->policy->redact;
  bool written = mark_trigger(&capture->request, recording, error) &&
                 (!redacts || (vv_scratch_trace_open(&redacted, folder, error) &&
                               redact(capture, recording, &redacted, error))) &&
                 write_window(capture, redacts ? redacted.fd : recording, path.text, span, error);
  vv_trace_file_close(&redacted);
  return written && write_stats(capture, path.text, span, error);
}
