// A video player's pipeline: the main thread queues frames, one thread decodes them, and another
// uploads and submits them. Every 30th frame is slow to decode, and fires a trigger.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <vivace.h>

#ifdef PLAYER_FIELD
#include "field_tracing.h"
enum { SLOW_FRAME_RUN = 3 };
#else
enum { SLOW_FRAME_RUN = 1 };
#endif

VV_CATEGORY(player, "player", "Media pipeline");
VV_CATEGORY(rendering, "rendering", "Rendering pipeline");
VV_CATEGORY(verbose, "pipeline.debug", "Verbose pipeline events", "debug");

enum { SESSION_ID = 1, STREAM_ID = 7, SURFACE_ID = 2, QUEUE_SIZE = 4, SLOW_FRAME_PERIOD = 30 };
enum { WIDTH = 1920, HEIGHT = 1080, US = 1000, MS = 1000 * US, FRAME_BUDGET = 16 * MS };

// What tells one frame from every other, in each of its phases.
#define IDENTITY(frame) \
  VV_INT("session_id", SESSION_ID), VV_INT("stream_id", STREAM_ID), VV_INT("frame_id", (frame).id)

typedef struct {
  int64_t id;
  uint64_t token;  // of its flow and its track; frame ids come round again, tokens do not
} video_frame;

typedef struct {
  pthread_mutex_t lock;
  pthread_cond_t changed;
  video_frame frames[QUEUE_SIZE];
  int first, count;
} frame_queue;

static frame_queue to_decode = {.lock = PTHREAD_MUTEX_INITIALIZER,
                                .changed = PTHREAD_COND_INITIALIZER};
static frame_queue to_render = {.lock = PTHREAD_MUTEX_INITIALIZER,
                                .changed = PTHREAD_COND_INITIALIZER};
static long frame_count = 60;

static void report_depth(const frame_queue *queue) {
  if (queue == &to_decode) VV_COUNTER(player, "DecodeQueueDepth", "items", queue->count);
}

static void push(frame_queue *queue, video_frame frame) {
  pthread_mutex_lock(&queue->lock);
  uint64_t start = VV_NOW(player);
  while (queue->count == QUEUE_SIZE) pthread_cond_wait(&queue->changed, &queue->lock);
  VV_SLICE_OVER(player, "WaitForBuffer", start, 5 * MS, VV_INT("request_id", frame.id),
                VV_STR("buffer_queue", queue == &to_decode ? "decode" : "render"));
  queue->frames[(queue->first + queue->count++) % QUEUE_SIZE] = frame;
  report_depth(queue);
  pthread_cond_broadcast(&queue->changed);
  pthread_mutex_unlock(&queue->lock);
}

static video_frame pop(frame_queue *queue) {
  pthread_mutex_lock(&queue->lock);
  while (!queue->count) pthread_cond_wait(&queue->changed, &queue->lock);
  video_frame frame = queue->frames[queue->first];
  queue->first = (queue->first + 1) % QUEUE_SIZE;
  queue->count--;
  report_depth(queue);
  pthread_cond_broadcast(&queue->changed);
  pthread_mutex_unlock(&queue->lock);
  return frame;
}

static int64_t cpu_time(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000 * MS + now.tv_nsec;
}

static void work(int64_t ns) {
  for (int64_t end = cpu_time() + ns; cpu_time() < end;) {
  }
}

static void decode(video_frame frame) {
  VV_SCOPE(player, "DecodeFrame", IDENTITY(frame), VV_STR("codec", "h264"), VV_FLOW(frame.token));
  VV_INSTANT(verbose, "HeaderParsed", VV_INT("width", WIDTH), VV_INT("height", HEIGHT));
  bool is_slow = frame.id % SLOW_FRAME_PERIOD >= SLOW_FRAME_PERIOD - SLOW_FRAME_RUN;
#ifdef PLAYER_FIELD
  uint64_t start = vv_now();
  work(is_slow ? 25 * MS : 2 * MS);
  field_tracing_frame((vv_jank_frame){start, vv_now() - start, FRAME_BUDGET});
#else
  work(is_slow ? 25 * MS : 2 * MS);
  if (is_slow) vv_trigger("app_ui_jank");
#endif
}

static void render(video_frame frame) {
  VV_SCOPE(rendering, "RenderScene", IDENTITY(frame), VV_INT("surface_id", SURFACE_ID));

  VV_BEGIN(rendering, "UploadTexture", IDENTITY(frame),
           VV_UINT("texture_bytes", WIDTH * HEIGHT * 4), VV_FLOW(frame.token));
  work(700 * US);
  VV_END(rendering);

  VV_SCOPE(rendering, "RenderSubmit", IDENTITY(frame), VV_INT("surface_id", SURFACE_ID),
           VV_FLOW_END(frame.token));
  work(300 * US);
}

static void *run_decoder(void *unused) {
  vv_set_thread_name("decoder-1");
  for (long i = 0; i < frame_count; i++) {
    video_frame frame = pop(&to_decode);
    decode(frame);
    push(&to_render, frame);
  }
  return unused;
}

static void *run_renderer(void *unused) {
  vv_set_thread_name("RenderThread");
  for (long i = 0; i < frame_count; i++) {
    video_frame frame = pop(&to_render);
    render(frame);
    VV_END(player, VV_TRACK("player.request", frame.token));
  }
  return unused;
}

int main(int argc, char **argv) {
  if (argc > 1 && (frame_count = strtol(argv[1], NULL, 10)) <= 0) {
    fputs("usage: player [FRAMES]\n", stderr);
    return 2;
  }
  vv_init(&(vv_options){.process_name = "com.example.app"});
#ifdef PLAYER_FIELD
  if (!field_tracing_start(argc > 2 ? argv[2] : NULL)) return 1;
#endif
  pthread_t decoder, renderer;
  if (pthread_create(&decoder, NULL, run_decoder, NULL) ||
      pthread_create(&renderer, NULL, run_renderer, NULL)) {
    return 1;
  }
  for (long id = 0; id < frame_count; id++) {
    video_frame frame = {id, vv_flow_token()};
    VV_BEGIN(player, "Request", VV_TRACK("player.request", frame.token), VV_INT("request_id", id));
    VV_SCOPE(player, "EnqueueFrame", IDENTITY(frame), VV_FLOW(frame.token));
    push(&to_decode, frame);
  }
  pthread_join(decoder, NULL);
  pthread_join(renderer, NULL);
  return 0;
}
