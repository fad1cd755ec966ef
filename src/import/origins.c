#include "import/origins.h"

void vv_origins_claim_rows(vv_origins *origins, const vv_trace *trace) {
  uint32_t latest = (uint32_t)origins->list.count - 1;
  while (origins->slices.count < trace->slices.count) {
    vv_vec_push(&origins->slices, (vv_slice_origins){latest, VV_NONE});
  }
  while (origins->counters.count < trace->counters.count) vv_vec_push(&origins->counters, latest);
}

void vv_origins_free(vv_origins *origins) {
  vv_pages_free(origins->list.items);
  vv_vec_free(&origins->slices);
  vv_vec_free(&origins->counters);
  vv_map_free(&origins->shifted_bundles);
  vv_vec_free(&origins->shifts);
}
