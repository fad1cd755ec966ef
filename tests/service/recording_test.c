#include <unistd.h>

#include "service/fixture.h"
#include "service/service.h"

static char calls[64];
static uint64_t last_flush;

static void on_set_up(vv_instance *instance) { strcat(calls, instance->buffer_id ? "U" : "?"); }
static void on_start(vv_instance *instance) { strcat(calls, instance->config.size ? "S" : "?"); }
static void on_stop(vv_instance *instance) { strcat(calls, instance->id ? "X" : "?"); }
static void on_clear(vv_instance *instance) { strcat(calls, instance->id ? "C" : "?"); }
static void on_flush(vv_instance *instance, uint64_t flush_id) {
  strcat(calls, instance->id ? "F" : "?");
  last_flush = flush_id;
}

static const vv_producer_calls CALLS = {
    .set_up = on_set_up, .start = on_start, .flush = on_flush, .clear = on_clear, .stop = on_stop};

typedef struct {
  vv_service service;
  vv_producer producer;
  vv_data_source source;
  vv_recording *recording;
  fixture *test;
} scene;

static void open_scene(scene *at, const char *config) {
  *at = (scene){.producer = {.name = "app", .calls = &CALLS},
                .source = {.name = "source", .acknowledges_stop = true, .handles_clear = true},
                .test = new_fixture(config, false)};
  vv_error error;
  at->recording = vv_recording_create(&at->service, &at->test->config, at->test->store, &error);
  vv_service_connect(&at->service, &at->producer);
  vv_producer_add_source(&at->producer, &at->source);
}

static void close_scene(scene *at) {
  vv_service_disconnect(&at->producer);
  vv_recording_free(at->recording);
  vv_service_free(&at->service);
  free_fixture(at->test);
}

#define CONFIG "buffers { size_kb: 64 } data_sources { config { name: 'source' } }"

TEST(a_stop_waits_for_the_flush_and_then_for_the_source) {
  scene at;
  open_scene(&at, CONFIG);
  vv_instance *instance = at.recording->instances;
  assert_ptr_equal(vv_producer_instance_for_buffer(&at.producer, instance->buffer_id), instance);
  assert_null(vv_producer_instance(&(vv_producer){.service = &at.service}, instance->id));
  instance->buffer->source.epoch++;
  vv_recording_tick(at.recording);
  vv_recording_stop(at.recording);
  vv_recording_tick(at.recording);
  assert_string_equal(calls, "USCF");
  vv_producer_flushed(&at.producer, last_flush);
  vv_recording_tick(at.recording);
  assert_string_equal(calls, "USCFX");
  assert_int_equal(at.recording->state, VV_RECORDING_STOPPING);
  vv_instance_stopped(instance);
  vv_recording_tick(at.recording);
  assert_int_equal(at.recording->state, VV_RECORDING_STOPPED);
  assert_false(at.recording->flush_failed);
  close_scene(&at);
}

TEST(a_silent_producer_delays_a_stop_only_by_the_timeouts) {
  scene at;
  open_scene(&at, CONFIG "duration_ms: 1 flush_timeout_ms: 1 data_source_stop_timeout_ms: 1");
  for (int i = 0; i < 5; i++, usleep(2000)) vv_recording_tick(at.recording);
  assert_string_equal(calls, "USFX");
  assert_int_equal(at.recording->state, VV_RECORDING_STOPPED);
  assert_int_equal(at.test->store->header->flushes_failed, 1);
  close_scene(&at);
}
