#include "import/load_fuzzer.h"

#include <stdio.h>

#include "model/trace.h"
#include "vivace/analyze.h"

#define REQUIRE(condition) ((condition) ? (void)0 : (fputs(#condition "\n", stderr), abort()))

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

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  vv_error error = {{0}};
  vv_trace *trace = vv_trace_open_memory(bytes, size, &error);
  if (!trace) {
    REQUIRE(error.message[0] && !strchr(error.message, '\n'));
    return 0;
  }
  check_slices(trace);
  check_owners(trace);
  vv_analysis *analysis = vv_analyze(trace, NULL, &error);
  REQUIRE(analysis);
  free(vv_analysis_text(analysis, &error));
  free(vv_analysis_json(analysis, &error));
  vv_analysis_free(analysis);
  vv_trace_close(trace);
  return 0;
}
