// An app on Perfetto's own SDK: writes slices and one large argument once a session has started.
#include <unistd.h>

#include <cstdio>
#include <string>
#include <thread>

#include "perfetto.h"

PERFETTO_DEFINE_CATEGORIES(perfetto::Category("app"));
PERFETTO_TRACK_EVENT_STATIC_STORAGE();

int main() {
  perfetto::TracingInitArgs arguments;
  arguments.backends = perfetto::kSystemBackend;
  perfetto::Tracing::Initialize(arguments);
  perfetto::TrackEvent::Register();
  while (!TRACE_EVENT_CATEGORY_ENABLED("app")) usleep(1000);
  std::thread([] { TRACE_EVENT_INSTANT("app", "text", "text", std::string(100000, 'x')); }).join();
  for (int i = 0; i < 1000; i++) {
    TRACE_EVENT("app", "work");
  }
  // It announces its writers from another thread, so what it wrote just before an exit is lost.
  perfetto::TrackEvent::Flush();
  puts("written");
  fflush(stdout);
  pause();
}
