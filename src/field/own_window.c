#include <fcntl.h>
#include <unistd.h>

#include "field/trim.h"
#include "field/window.h"

static bool overlaps(vv_window times, vv_window limits) {
  return times.from <= limits.to && times.to >= limits.from;
}

static bool reaches_an_edge(vv_window times, vv_window limits) {
  return times.from <= limits.from || times.to >= limits.to;
}

// Without what begins and ends inside it, a trace has the same losses, and is small enough to load.
static vv_trace *load_outline(int trace, vv_window whole, const char *folder, vv_error *error) {
  const vv_load_options options = {sizeof options, .without_ftrace_event = true};
  vv_trace_file outline = {.fd = -1};
  const vv_trim_request request = {trace, reaches_an_edge, whole, vv_write_packets, &outline};
  bool is_ready = vv_scratch_trace_open(&outline, folder, error) &&
                  vv_trim(&request, &(vv_trim_result){0}, error) && !lseek(outline.fd, 0, SEEK_SET);
  vv_trace *loaded = is_ready ? vv_trace_load(outline.fd, &options, error) : NULL;
  vv_trace_file_close(&outline);
  return loaded;
}

bool vv_write_own_window(const vv_capture *capture, int recording, vv_trace_file *out,
                         vv_written_window *written, vv_error *error) {
  const vv_window window = {capture->from_ns, capture->to_ns};
  const vv_trim_request request = {recording, overlaps, window, vv_write_packets, out};
  vv_trim_result result;
  if (!vv_trim(&request, &result, error) || !vv_trace_file_commit(out, error)) return false;
  int trace = open(out->path, O_RDONLY | O_CLOEXEC);
  if (trace < 0) return vv_fail_on_path(out->path, error);
  written->outline = load_outline(trace, result.kept, capture->draft.folder.text, error);
  close(trace);
  if (!written->outline) return false;
  bool has_wrapped = written->outline->stats.totals[VV_STAT_traced_buf_chunks_overwritten];
  written->recorded_from = has_wrapped ? result.whole_from : result.recorded.from;
  return true;
}
