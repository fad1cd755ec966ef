#include "field/package_trace.h"

#include <unistd.h>

#include "analysis/check/result.h"
#include "base/write_all.h"
#include "wire/fields/packet.h"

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

static bool write_stats(const vv_capture *capture, vv_trace *trace, int64_t history_ns,
                        vv_error *error) {
  // History that the rings never had is a shortfall, and not a loss.
  vv_check_options window = VV_CHECK_DEFAULTS;
  window.from_ts = capture->request.elapsed_realtime_ns - history_ns;
  window.to_ts = capture->to_ns;
  vv_check_result *result = vv_check_trust(trace, &window, error);
  char *stats = result ? vv_check_stats_json(result, error) : NULL;
  vv_check_free(result);
  const vv_path path = vv_path_in(capture->draft.folder.text, VV_STATS_FILE);
  bool is_written = stats && vv_write_durably(path.text, vv_text_of(stats), error);
  free(stats);
  return is_written;
}

static vv_trace_span span_of(const vv_capture *capture, const vv_written_window *written) {
  int64_t first = VV_MAX(written->recorded_from, capture->from_ns);
  return (vv_trace_span){written->outline->start_ts, written->outline->end_ts,
                         VV_MAX(capture->request.elapsed_realtime_ns - first, 0)};
}

bool vv_package_trace(const vv_capture *capture, vv_recording_copy recording, vv_trace_span *span,
                      vv_error *error) {
  const vv_path path = vv_path_in(capture->draft.folder.text, VV_TRACE_FILE);
  vv_trace_file file = {.fd = -1};
  vv_written_window written = {0};
  bool is_written = mark_trigger(&capture->request, recording.fd, error) &&
                    vv_trace_file_init(&file, path.text, true, error) &&
                    recording.write_window(capture, recording.fd, &file, &written, error);
  vv_trace_file_close(&file);
  if (!is_written) return false;
  *span = span_of(capture, &written);
  is_written = write_stats(capture, written.outline, span->history_ns, error);
  vv_trace_close(written.outline);
  return is_written && vv_sync_path(path.text, error);
}
