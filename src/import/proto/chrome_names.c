#include "import/proto/chrome_names.h"

#include <stddef.h>

#include "base/compiler.h"

enum { RENDERER = 2, EXTENSION_RENDERER = 40 };

const char *vv_chrome_process_name(uint64_t type) {
  static const char *const NAMES[] = {
      [1] = "Browser",
      [RENDERER] = "Renderer",
      [3] = "Utility",
      [4] = "SandboxHelper",
      [6] = "Gpu",
      [9] = "Service: network.mojom.NetworkService",
      [10] = "Service: tracing.mojom.TracingService",
      [11] = "Service: storage.mojom.StorageService",
      [12] = "Service: audio.mojom.AudioService",
      [13] = "Service: data_decoder.mojom.DataDecoderService",
      [EXTENSION_RENDERER] = "Extension Renderer",
  };
  return type < VV_LENGTH(NAMES) ? NAMES[type] : NULL;
}

const char *vv_chrome_thread_name(uint64_t type) {
  static const char *const NAMES[] = {
      [1] = "CrProcessMain",
      [2] = "ChromeIOThread",
      [3] = "ThreadPoolBackgroundWorker&",
      [4] = "ThreadPoolForegroundWorker&",
      [5] = "ThreadPoolSingleThreadForegroundBlocking&",
      [6] = "ThreadPoolSingleThreadBackgroundBlocking&",
      [7] = "ThreadPoolService",
      [8] = "Compositor",
      [9] = "VizCompositorThread",
      [10] = "CompositorTileWorker&",
      [11] = "ServiceWorkerThread&",
      [12] = "NetworkService",
      [13] = "Chrome_ChildIOThread",
      [14] = "Chrome_IOThread",
      [15] = "CrBrowserMain",
      [16] = "CrRendererMain",
      [17] = "CrUtilityMain",
      [18] = "CrGpuMain",
      [20] = "Media",
      [32] = "GpuWatchdog",
      [50] = "MemoryInfra",
      [51] = "StackSamplingProfiler",
  };
  return type < VV_LENGTH(NAMES) ? NAMES[type] : NULL;
}

bool vv_chrome_is_renderer(uint64_t type) { return type == RENDERER || type == EXTENSION_RENDERER; }
