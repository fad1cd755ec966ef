#include "import/importer.h"

#include <sched.h>

#include "import/turns.h"

void vv_importer_set_metadata(vv_importer *importer, vv_metadata row) {
  vv_trace *trace = importer->trace;
  uint32_t *index = vv_map_at(&importer->metadata_rows, row.name);
  if (*index != VV_NONE && !row.multi) {
    trace->metadata.items[*index] = row;
    return;
  }
  *index = (uint32_t)trace->metadata.count;
  vv_vec_push(&trace->metadata, row);
}

void vv_importer_lock(vv_importer *importer) {
  for (unsigned attempt = 0; attempt < VV_YIELDS_BEFORE_SLEEP; attempt++) {
    if (!pthread_mutex_trylock(&importer->lock)) return;
    sched_yield();
  }
  pthread_mutex_lock(&importer->lock);
}

void vv_importer_locked(vv_importer *importer, bool (*work)(void *context, vv_error *error),
                        void *context) {
  vv_error error;
  vv_importer_lock(importer);
  bool succeeded = vv_guard(work, context, &error);
  pthread_mutex_unlock(&importer->lock);
  if (!succeeded) vv_out_of_memory();
}

void vv_importer_free(vv_importer *importer) {
  vv_batches_free(&importer->batches);
  vv_vec_free(&importer->descriptors.list);
  vv_map_free(&importer->descriptors.by_uuid);
  vv_map_free(&importer->slice_renames);
  vv_map_free(&importer->track_renames);
  vv_map_free(&importer->metadata_rows);
  vv_vec_free(&importer->late_args);
  vv_vec_free(&importer->stream_ranks);
  vv_map_free(&importer->package_rows);
  vv_map_free(&importer->outer_tids);
}
