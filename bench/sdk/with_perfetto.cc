// Perfetto's C++ SDK with its in-process backend. It writes the file that VIVACE_OUTPUT names.
#include <perfetto.h>

#include <fstream>

PERFETTO_DEFINE_CATEGORIES(perfetto::Category("bench"),
                           perfetto::Category("hidden").SetTags("debug"));
PERFETTO_TRACK_EVENT_STATIC_STORAGE();

#define OFF(i) TRACE_EVENT("hidden", "Slice", "a", i)
#define SLICE(i) TRACE_EVENT("bench", "Slice")
#define SLICE_WITH_ARGUMENTS(i) TRACE_EVENT("bench", "Slice", "a", i, "b", (i) & 1023)
#define SLICE_WITH_FLOW(i) TRACE_EVENT("bench", "Slice", perfetto::Flow::ProcessScoped((i) / 2))
#define COUNTER(i) TRACE_COUNTER("bench", "Counter", i)

#include "driver.h"

static std::unique_ptr<perfetto::TracingSession> session;

static void start() {
  perfetto::TracingInitArgs options;
  options.backends = perfetto::kInProcessBackend;
  // The most that it takes. With the default it drops most of a burst, which looks fast.
  options.shmem_size_hint_kb = 32 << 10;
  perfetto::Tracing::Initialize(options);
  perfetto::TrackEvent::Register();
  perfetto::TraceConfig config;
  config.add_buffers()->set_size_kb(256 << 10);
  config.add_data_sources()->mutable_config()->set_name("track_event");
  session = perfetto::Tracing::NewTrace();
  session->Setup(config);
  session->StartBlocking();
}

static void stop() {
  session->FlushBlocking();
  session->StopBlocking();
  std::vector<char> trace = session->ReadTraceBlocking();
  std::ofstream(getenv("VIVACE_OUTPUT"), std::ios::binary).write(trace.data(), trace.size());
  session.reset();
}

int main(int argc, char **argv) { return run_benchmark(argc, argv, start, stop); }
