// A trace in any format. What loads must be sound, and survive all that is done with a trace.

#include <sys/mman.h>
#include <unistd.h>

#include "fuzz/fuzzer.h"
#include "import/raw_events.h"
#include "rewrite/cut.h"
#include "rewrite/redact.h"
#include "vivace/analyze.h"

static void check_slices(const vv_trace *trace) {
  const vv_slices *slices = &trace->slices;
  for (uint32_t slice = 0; slice < slices->count; slice++) {
    uint32_t parent = slices->parent[slice];
    REQUIRE(slice == 0 || slices->ts[slice - 1] <= slices->ts[slice]);
    REQUIRE(slices->dur[slice] >= VV_UNFINISHED);
    REQUIRE(slices->track[slice] < trace->tracks.count);
    REQUIRE(!trace->tracks.items[slices->track[slice]].is_counter);
    REQUIRE(slices->args[slice] == 0 || slices->args[slice] < trace->args.set_count);
    REQUIRE(slices->depth[slice] == (parent == VV_NONE ? 0 : slices->depth[parent] + 1));
    REQUIRE(parent == VV_NONE || (parent < slice && slices->track[parent] == slices->track[slice]));
  }
  VV_EACH (flow, &trace->flows)
    REQUIRE(flow->slice_in < slices->count && flow->slice_out < slices->count);
}

static void check_owners(const vv_trace *trace) {
  VV_EACH (thread, &trace->threads)
    REQUIRE(thread->upid == VV_NONE || thread->upid < trace->processes.count);
  VV_EACH (track, &trace->tracks) {
    REQUIRE(track->utid == VV_NONE || track->utid < trace->threads.count);
    REQUIRE(track->upid == VV_NONE || track->upid < trace->processes.count);
  }
  for (uint32_t row = 0; row < trace->counters.count; row++) {
    REQUIRE(trace->tracks.items[trace->counters.track[row]].is_counter);
  }
}

static bool collect(void *context, vv_text packets, vv_error *error) {
  (void)error;
  vv_buffer_append(context, packets);
  return true;
}

static void check_rewritten(vv_buffer *packets, bool succeeded) {
  vv_error error;
  vv_trace *trace = succeeded && packets->count
                        ? vv_trace_open_memory(packets->items, packets->count, &error)
                        : NULL;
  if (trace) check_slices(trace);
  vv_trace_close(trace);
  vv_vec_free(packets);
}

static void check_rewrites(const vv_trace *trace, const uint8_t *bytes, size_t size) {
  vv_buffer packets = {0};
  vv_error error;
  vv_rewrite_io io = {memfd_create("trace", 0), collect, NULL, &packets};
  REQUIRE(pwrite(io.fd, bytes, size, 0) == (ssize_t)size);
  int64_t third = (trace->end_ts / 3 - trace->start_ts / 3);
  vv_cut_request middle = {.from = {third, false}, .to = {2 * third, false}};
  check_rewritten(&packets, vv_cut(&io, &middle, &(vv_cut_result){0}, &error));
  char pid[24];
  snprintf(pid, sizeof pid, "%lld", (long long)vv_vec_last(&trace->processes)->pid);
  lseek(io.fd, 0, SEEK_SET);
  check_rewritten(&packets, vv_redact(&io, (const char *[]){pid}, 1, &error));
  close(io.fd);
}

static void check_evidence(vv_trace *trace) {
  vv_error error;
  vv_check_result *result = vv_check(trace, NULL, &error);
  REQUIRE(result);
  free(vv_check_text(result, &error));
  free(vv_check_json(result, &error));
  vv_check_free(result);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  vv_error error = {{0}};
  vv_trace *trace = vv_trace_open_memory(bytes, size, &error);
  if (!trace) {
    require_cause(&error);
    return 0;
  }
  check_slices(trace);
  check_owners(trace);
  check_rewrites(trace, bytes, size);
  vv_analysis *analysis = vv_analyze(trace, NULL, &error);
  REQUIRE(analysis);
  free(vv_analysis_text(analysis, &error));
  free(vv_analysis_json(analysis, &error));
  vv_analysis_free(analysis);
  check_evidence(trace);
  REQUIRE(vv_trace_read_raw_events(trace, VV_RAW_WHOLE, &error));

  vv_trace_close(trace);
  return 0;
}
