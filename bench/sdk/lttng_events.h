// LTTng-UST includes this several times, to generate its probes.
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER bench
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "lttng_events.h"

#if !defined(BENCH_LTTNG_EVENTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define BENCH_LTTNG_EVENTS_H

#include <lttng/tracepoint.h>

// clang-format off
#define PLAIN_EVENT(name) \
  LTTNG_UST_TRACEPOINT_EVENT(bench, name, LTTNG_UST_TP_ARGS(), LTTNG_UST_TP_FIELDS())
#define EVENT_WITH_VALUE(name) \
  LTTNG_UST_TRACEPOINT_EVENT(bench, name, LTTNG_UST_TP_ARGS(int64_t, value), \
      LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(int64_t, value, value)))

PLAIN_EVENT(on_begin)
PLAIN_EVENT(on_end)
EVENT_WITH_VALUE(on_value)
EVENT_WITH_VALUE(hidden)
LTTNG_UST_TRACEPOINT_EVENT(bench, on_pair, LTTNG_UST_TP_ARGS(int64_t, a, int64_t, b),
    LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(int64_t, a, a)
                        lttng_ust_field_integer(int64_t, b, b)))
// clang-format on

#endif

#include <lttng/tracepoint-event.h>
