// What this process has done since it started, for GET /metrics.
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "server/http/routes.h"

enum { VV_BUCKET_COUNT = 9, VV_STATUS_LIMIT = 600 };

typedef struct {
  _Atomic uint64_t buckets[VV_BUCKET_COUNT], total_ns;
} vv_histogram;

void vv_histogram_add(vv_histogram *histogram, uint64_t ns);

typedef enum { VV_JOB_ANALYSED, VV_JOB_SET_ASIDE, VV_JOB_POSTPONED, VV_JOB_END_COUNT } vv_job_end;

typedef struct vv_metrics {
  // The last is for requests that match no route.
  _Atomic uint64_t answers[VV_ROUTE_COUNT + 1][VV_STATUS_LIMIT];
  vv_histogram answering[VV_ROUTE_COUNT + 1];
  _Atomic uint64_t stored_bytes, old_key_uploads, jobs[VV_JOB_END_COUNT];
  vv_histogram judging;
} vv_metrics;
