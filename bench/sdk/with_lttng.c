// LTTng has no slices, so one is two events.
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "lttng_events.h"

#define PAIR(...)                           \
  lttng_ust_tracepoint(bench, __VA_ARGS__); \
  lttng_ust_tracepoint(bench, on_end)

#define OFF(i) lttng_ust_tracepoint(bench, hidden, i)
#define SLICE(i) PAIR(on_begin)
#define SLICE_WITH_ARGUMENTS(i) PAIR(on_pair, i, (i) & 1023)
#define SLICE_WITH_FLOW(i) PAIR(on_value, (i) / 2)
#define COUNTER(i) lttng_ust_tracepoint(bench, on_value, i)

#include "driver.h"

static void leave_to_daemon(void) {}

int main(int argc, char **argv) {
  return run_benchmark(argc, argv, leave_to_daemon, leave_to_daemon);
}
