#include <vivace.h>

VV_CATEGORY(bench, "bench");
VV_CATEGORY(hidden, "hidden", "", "debug");

#define OFF(i) VV_SCOPE(hidden, "Slice", VV_INT("a", i))
#define SLICE(i) VV_SCOPE(bench, "Slice")
#define SLICE_WITH_ARGUMENTS(i) VV_SCOPE(bench, "Slice", VV_INT("a", i), VV_INT("b", (i) & 1023))
#define SLICE_WITH_FLOW(i) VV_SCOPE(bench, "Slice", VV_FLOW((i) / 2))
#define COUNTER(i) VV_COUNTER(bench, "Counter", "count", i)

#include "driver.h"

static void start(void) {
  if (!vv_init(NULL)) exit(1);
}

int main(int argc, char **argv) { return run_benchmark(argc, argv, start, vv_shutdown); }
