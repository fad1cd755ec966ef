#include "probes/kernel/probes.h"

#include <stdio.h>
#include <unistd.h>

#include "probes/ftrace/feed.h"
#include "probes/ftrace/selection.h"
#include "probes/kernel/reader.h"
#include "probes/perf/switches.h"
#include "wire/fields/packet.h"

struct vv_probes {
  vv_producer producer;
  vv_data_source ftrace, process_stats;
  bool may_follow_children, has_tracefs;
  vv_tracefs tracefs;
  vv_error tracefs_problem;
  vv_probes_status status;
  VV_VEC(vv_kernel_reader *) stopped;
};

static vv_probes *probes_of(const vv_instance *instance) {
  return instance->source->producer->context;
}

static vv_instance *in_same_session(const vv_instance *instance, const vv_data_source *source) {
  vv_instance *other = instance->recording->instances;
  while (other && other->source != source) other = other->next;
  return other;
}

static void free_stopped_readers(vv_probes *probes, bool waits) {
  size_t kept = 0;
  VV_EACH (reader, &probes->stopped) {
    if (!vv_kernel_reader_free(*reader, waits)) probes->stopped.items[kept++] = *reader;
  }
  probes->stopped.count = kept;
}

static vv_kernel_feed *open_feed(vv_probes *probes, vv_text config) {
  vv_probes_status *status = &probes->status;
  *status = (vv_probes_status){.ftrace_problem = probes->tracefs_problem};
  vv_kernel_feed *feed = probes->has_tracefs
                             ? vv_ftrace_open(&probes->tracefs, config, &status->ftrace_problem)
                             : NULL;
  if (feed) {
    snprintf(status->marker, sizeof status->marker, "%s", vv_ftrace_marker(feed) ?: "");
  } else if (probes->may_follow_children && vv_ftrace_wants_switches(config)) {
    vv_error problem;
    feed = vv_perf_switches_open(&problem);
    status->follows_children = feed;
    if (!feed) status->perf_problem = problem;
  }
  return feed;
}

static bool set_up_ftrace(void *context, vv_error *error) {
  vv_instance *instance = context;
  vv_probes *probes = probes_of(instance);
  free_stopped_readers(probes, false);
  // So that stopping never has to allocate.
  vv_vec_reserve(&probes->stopped, VV_MAX_RECORDINGS * VV_MAX_CONFIG_SOURCES);
  // A config may name the source several times. Joining messages merges them.
  vv_proto_writer merged = {0};
  const vv_config *config = &instance->recording->config;
  for (size_t i = 0; i < config->source_count; i++) {
    vv_text part = vv_proto_find(config->sources[i].config, VV_SOURCE_CONFIG_FTRACE).bytes;
    if (vv_text_is(config->sources[i].name, VV_FTRACE_SOURCE)) {
      vv_put_raw(&merged, part.data, part.size);
    }
  }
  vv_kernel_feed *feed = open_feed(probes, vv_proto_written(&merged));
  if (feed) instance->context = vv_kernel_reader_create(feed, vv_proto_written(&merged), error);
  vv_proto_free(&merged);
  return !feed || instance->context;
}

// Instances are listed latest first, and the first of a session does the work of all.
static bool is_first_ftrace(const vv_instance *instance) {
  const vv_instance *earlier = instance->next;
  while (earlier && earlier->source != instance->source) earlier = earlier->next;
  return instance->source == &probes_of(instance)->ftrace && !earlier;
}

static void set_up(vv_instance *instance) {
  vv_error error;
  if (is_first_ftrace(instance) && !vv_guard(set_up_ftrace, instance, &error)) {
    probes_of(instance)->status.ftrace_problem = error;
  }
}

// The consumer may be far away, so the cause goes into the trace.
static void write_failure(vv_instance *instance) {
  const vv_probes_status *status = &probes_of(instance)->status;
  vv_proto_writer out = {0};
  size_t stats = vv_put_begin(&out, VV_PACKET_FTRACE_STATS);
  vv_put_varint(&out, VV_FTRACE_STATS_PHASE, VV_FTRACE_PHASE_START);
  vv_put_string(&out, VV_FTRACE_STATS_FAILED_EVENTS, status->ftrace_problem.message);
  if (*status->perf_problem.message) {
    vv_put_string(&out, VV_FTRACE_STATS_FAILED_EVENTS, status->perf_problem.message);
  }
  vv_put_end(&out, stats);
  vv_chunk_writer writer;
  if (vv_chunk_writer_open(&writer, &instance->buffer->source) && !out.failed) {
    vv_chunk_write(&writer, vv_proto_written(&out), (vv_text){0});
  }
  vv_chunk_writer_close(&writer);
  vv_proto_free(&out);
}

static bool describe_all(void *tree, vv_error *error) {
  (void)error;
  vv_process_tree_note_all(tree);
  vv_process_tree_write(tree);
  return true;
}

// Beside ftrace, which describes the threads that it sees, all of them are listed only on request.
static void scan_processes(vv_instance *instance) {
  vv_probes *probes = probes_of(instance);
  if (instance->source != &probes->process_stats) return;
  vv_text config = vv_proto_find(instance->wanted->config, VV_SOURCE_CONFIG_PROCESS_STATS).bytes;
  if (!vv_proto_find(config, VV_PROCESS_CONFIG_SCAN_ALL_ON_START).value &&
      in_same_session(instance, &probes->ftrace)) {
    return;
  }
  vv_error error;
  vv_process_tree tree = {0};
  vv_chunk_writer_open(&tree.writer, &instance->buffer->source);
  vv_guard(describe_all, &tree, &error);
  vv_process_tree_free(&tree);
}

static void start(vv_instance *instance) {
  vv_instance *names = in_same_session(instance, &probes_of(instance)->process_stats) ?: instance;
  if (instance->context) {
    vv_kernel_reader_start(instance->context, &instance->buffer->source, &names->buffer->source);
  } else if (is_first_ftrace(instance)) {
    write_failure(instance);
  }
  scan_processes(instance);
}

static void flush(vv_instance *instance, uint64_t flush_id) {
  if (instance->context) vv_kernel_reader_flush(instance->context);
  vv_producer_flushed(instance->source->producer, flush_id);
}

static void stop(vv_instance *instance) {
  if (!instance->context) return;
  vv_kernel_reader_stop(instance->context);
  vv_vec_push(&probes_of(instance)->stopped, instance->context);
  instance->context = NULL;
}

vv_probes *vv_probes_connect(vv_service *service, bool may_follow_children) {
  static const vv_producer_calls CALLS = {
      .set_up = set_up, .start = start, .flush = flush, .stop = stop};
  vv_probes *probes = vv_alloc(1, sizeof *probes);
  probes->may_follow_children = may_follow_children;
  probes->has_tracefs = vv_tracefs_open(&probes->tracefs, &probes->tracefs_problem);
  probes->producer = (vv_producer){.name = VV_PROBES_NAME,
                                   .alias = VV_PROBES_ALIAS,
                                   .uid = geteuid(),
                                   .calls = &CALLS,
                                   .context = probes};
  probes->ftrace.name = VV_FTRACE_SOURCE;
  probes->process_stats.name = VV_PROCESS_STATS_SOURCE;
  vv_service_connect(service, &probes->producer);
  vv_producer_add_source(&probes->producer, &probes->ftrace);
  vv_producer_add_source(&probes->producer, &probes->process_stats);
  return probes;
}

const vv_probes_status *vv_probes_status_of(const vv_probes *probes) { return &probes->status; }

void vv_probes_free(vv_probes *probes) {
  if (!probes) return;
  free_stopped_readers(probes, true);
  vv_vec_free(&probes->stopped);
  if (probes->has_tracefs) vv_tracefs_close(&probes->tracefs);
  free(probes);
}
