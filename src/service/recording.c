#include <stdlib.h>

#include "base/deadline.h"
#include "service/instances.h"
#include "service/journal.h"
#include "wire/fields/packet.h"
#include "wire/quoted.h"

enum { CLOCKS_PERIOD_MS = 60000, LARGEST_BUFFER_ID = 0xffff };

// A period of 0 never comes round.
static uint64_t after_period(uint32_t ms) { return ms ? vv_after_ms(ms) : VV_NEVER; }

static void note(vv_recording *recording, uint32_t service_event) {
  vv_journal_event(&recording->journal, &recording->config, service_event);
}

static void start(vv_recording *recording) {
  const vv_config *config = &recording->config;
  recording->state = VV_RECORDING_RUNNING;
  recording->next_flush = after_period(config->flush_period_ms);
  recording->next_clear = after_period(config->clear_period_ms);
  if (recording->store->is_drained) {
    recording->next_read = after_period(config->write_period_ms);
    recording->next_clocks = after_period(CLOCKS_PERIOD_MS);
  }
  note(recording, VV_SERVICE_EVENT_TRACING_STARTED);
  for (vv_instance *each = recording->instances; each; each = each->next) vv_instance_start(each);
}

static bool has_room_for(const vv_service *service, const vv_config *config, vv_error *error) {
  int count = 0;
  for (const vv_recording *other = service->recordings; other; other = other->next) {
    if (other->state == VV_RECORDING_STOPPED) continue;
    if (config->unique_name.size && vv_text_equal(config->unique_name, other->config.unique_name)) {
      return vv_fail(error, "a session named '%s' is already running",
                     vv_quoted(config->unique_name).text);
    }
    count++;
  }
  return count < VV_MAX_RECORDINGS || vv_fail(error, "%d sessions are already running", count);
}

static bool are_buffer_ids_free(const vv_service *service, size_t first, size_t count) {
  for (const vv_recording *other = service->recordings; other; other = other->next) {
    size_t other_first = other->first_buffer_id;
    if (first < other_first + other->config.buffer_count && other_first < first + count) {
      return false;
    }
  }
  return first + count <= LARGEST_BUFFER_ID;
}

// Ids keep rising, so that a late chunk for an old session finds no new one in its place.
static uint16_t take_buffer_ids(vv_service *service, size_t count) {
  size_t first = service->last_buffer_id + 1;
  for (int tries = 0; tries < LARGEST_BUFFER_ID && !are_buffer_ids_free(service, first, count);
       tries++) {
    first = first % LARGEST_BUFFER_ID + 1;
  }
  service->last_buffer_id = (uint16_t)(first + count - 1);
  return (uint16_t)first;
}

vv_recording *vv_recording_create(vv_service *service, const vv_config *config, vv_store *store,
                                  vv_error *error) {
  vv_recording *recording = calloc(1, sizeof *recording);
  if (!recording) vv_fail(error, "out of memory");
  if (!recording || !has_room_for(service, config, error)) {
    free(recording);
    vv_store_release(store);
    return NULL;
  }
  recording->id = ++service->last_id;
  recording->service = service;
  recording->store = store;
  recording->config = *config;
  recording->first_buffer_id = take_buffer_ids(service, config->buffer_count);
  recording->flush_ends_at = recording->stop_ends_at = recording->snapshot_at = VV_NEVER;
  recording->next_flush = recording->next_clear = VV_NEVER;
  recording->next_read = recording->next_clocks = VV_NEVER;
  recording->stop_at =
      after_period(config->trigger_mode ? config->trigger_timeout_ms : config->duration_ms);
  recording->next = service->recordings;
  service->recordings = recording;

  vv_chunk_writer_open(&recording->journal, &store->buffers[0].source);
  atomic_store(&store->header->has_trace, vv_recording_has_trace(recording));
  vv_journal_opening(&recording->journal, config);
  for (vv_producer *producer = service->producers; producer; producer = producer->next) {
    for (vv_data_source *source = producer->sources; source; source = source->next) {
      vv_instances_match(recording, source);
    }
  }
  if (config->trigger_mode != VV_TRIGGER_MODE_START) start(recording);
  return recording;
}

void vv_recording_accept_trigger(vv_recording *recording, const vv_trigger_rule *rule,
                                 const vv_producer *producer) {
  uint64_t after_delay = vv_after_ms(rule->stop_delay_ms);
  uint32_t mode = recording->config.trigger_mode;
  if (mode == VV_TRIGGER_MODE_CLONE) {
    // A trigger that comes during another's delay shares its snapshot.
    if (recording->snapshot_at == VV_NEVER) recording->snapshot_at = after_delay;
  } else if (!recording->trigger && mode == VV_TRIGGER_MODE_STOP) {
    recording->stop_at = after_delay;
  } else if (!recording->trigger) {
    recording->stop_at = after_period(rule->stop_delay_ms);
    start(recording);
  }
  recording->trigger = rule;
  atomic_store(&recording->store->header->has_trace, vv_recording_has_trace(recording));
  vv_journal_trigger(&recording->journal, rule, producer->name, producer->uid);
  vv_store_wake(recording->store);
}

void vv_recording_flush(vv_recording *recording) {
  recording->flush_ends_at = after_period(recording->config.flush_timeout_ms);
  for (vv_instance *each = recording->instances; each; each = each->next) {
    bool flushes = !each->source->skips_flush && each->source->producer->calls->flush;
    if (each->state != VV_INSTANCE_STARTED || !flushes) continue;
    each->awaited_flush = ++recording->service->last_id;
    VV_CALL_PRODUCER(each, flush, each->awaited_flush);
  }
}

void vv_recording_stop(vv_recording *recording) {
  if (recording->state > VV_RECORDING_RUNNING) return;
  recording->state = VV_RECORDING_FINISHING;
  // A snapshot that is still to come is taken now.
  recording->snapshot_follows_flush |= recording->snapshot_at != VV_NEVER;
  recording->stop_at = recording->snapshot_at = VV_NEVER;
  recording->next_flush = recording->next_clear = recording->next_clocks = VV_NEVER;
  vv_recording_flush(recording);
}

static void scrape(vv_recording *recording) {
  for (vv_instance *each = recording->instances; each; each = each->next) {
    VV_CALL_PRODUCER(each, scrape);
  }
}

static void advance_flush(vv_recording *recording, uint64_t now) {
  bool awaited = false;
  for (vv_instance *each = recording->instances; each; each = each->next) {
    awaited |= each->awaited_flush != 0;
  }
  if (awaited && now < recording->flush_ends_at) return;
  recording->flush_ends_at = VV_NEVER;
  recording->flush_failed = awaited;
  atomic_fetch_add(&recording->store->header->flushes_requested, 1);
  atomic_fetch_add(&recording->store->header->flushes_failed, awaited);
  scrape(recording);
  recording->events |= VV_RECORDING_FLUSHED;
  if (recording->snapshot_follows_flush) {
    vv_journal_clocks(&recording->journal, &recording->config);
    recording->events |= VV_RECORDING_WANTS_SNAPSHOT;
  }
  recording->snapshot_follows_flush = false;
  if (recording->state != VV_RECORDING_FINISHING) return;
  recording->state = VV_RECORDING_STOPPING;
  recording->stop_ends_at = after_period(recording->config.stop_timeout_ms);
  for (vv_instance *each = recording->instances; each; each = each->next) vv_instance_stop(each);
}

static void advance_stop(vv_recording *recording, uint64_t now) {
  for (vv_instance *each = recording->instances; each; each = each->next) {
    if (each->state == VV_INSTANCE_STOPPING && now < recording->stop_ends_at) return;
  }
  scrape(recording);
  vv_journal_clocks(&recording->journal, &recording->config);
  note(recording, VV_SERVICE_EVENT_TRACING_DISABLED);
  atomic_store(&recording->store->closed, true);
  recording->stop_ends_at = recording->next_read = VV_NEVER;
  recording->state = VV_RECORDING_STOPPED;
}

static bool is_due(uint64_t *time, uint64_t now, uint32_t period_ms) {
  if (now < *time) return false;
  *time = after_period(period_ms);
  return true;
}

// Writers in this process watch their buffer's epoch. Other producers have to be told.
static void clear_as_needed(vv_recording *recording, uint64_t now) {
  vv_store *store = recording->store;
  if (is_due(&recording->next_clear, now, recording->config.clear_period_ms)) {
    for (uint32_t i = 1; i < store->buffer_count; i++) {
      atomic_fetch_add(&store->buffers[i].source.epoch, 1);
    }
  }
  for (vv_instance *each = recording->instances; each; each = each->next) {
    uint32_t epoch = atomic_load(&each->buffer->source.epoch);
    bool clears = each->state == VV_INSTANCE_STARTED && each->source->handles_clear;
    if (clears && epoch != each->epoch) VV_CALL_PRODUCER(each, clear);
    each->epoch = epoch;
  }
}

static void read_as_needed(vv_recording *recording, uint64_t now) {
  bool wanted = is_due(&recording->next_read, now, recording->config.write_period_ms);
  if (wanted) scrape(recording);
  for (uint32_t i = 1; i < recording->store->buffer_count; i++) {
    wanted |= vv_trace_buffer_is_filling(&recording->store->buffers[i]);
  }
  if (wanted) recording->events |= VV_RECORDING_WANTS_READ;
}

uint64_t vv_recording_tick(vv_recording *recording) {
  if (recording->state == VV_RECORDING_STOPPED) return VV_NEVER;
  uint64_t now = vv_awake_time();
  if (now >= recording->stop_at) vv_recording_stop(recording);
  if (is_due(&recording->snapshot_at, now, 0)) {
    recording->snapshot_follows_flush = true;
    vv_recording_flush(recording);
  }
  bool flush_is_due = is_due(&recording->next_flush, now, recording->config.flush_period_ms);
  if (flush_is_due && recording->flush_ends_at == VV_NEVER) vv_recording_flush(recording);
  if (is_due(&recording->next_clocks, now, CLOCKS_PERIOD_MS)) {
    vv_journal_clocks(&recording->journal, &recording->config);
  }
  clear_as_needed(recording, now);
  read_as_needed(recording, now);
  if (recording->flush_ends_at != VV_NEVER) advance_flush(recording, now);
  if (recording->state == VV_RECORDING_STOPPING) advance_stop(recording, now);

  const uint64_t times[] = {recording->stop_at,      recording->flush_ends_at,
                            recording->stop_ends_at, recording->next_flush,
                            recording->next_clear,   recording->next_read,
                            recording->next_clocks,  recording->snapshot_at};
  uint64_t next = VV_NEVER;
  for (size_t i = 0; i < VV_LENGTH(times); i++) next = VV_MIN(next, times[i]);
  return next;
}

bool vv_recording_has_trace(const vv_recording *recording) {
  uint32_t mode = recording->config.trigger_mode;
  return !mode || (recording->trigger && mode != VV_TRIGGER_MODE_CLONE);
}

vv_store *vv_recording_free(vv_recording *recording) {
  vv_instances_remove(recording, NULL);
  vv_recording **link = &recording->service->recordings;
  while (*link != recording) link = &(*link)->next;
  *link = recording->next;
  vv_store *store = recording->store;
  free(recording);
  return store;
}
