#include <stdio.h>

#include "analysis/model_builder.h"

#define MS INT64_C(1000000)

static void finish(vv_trace *trace, vv_analysis *analysis) {
  vv_analysis_free(analysis);
  vv_trace_close(trace);
}

// A startup from 100 to 200 ms.
static vv_trace *trace_with_startup(void) {
  vv_trace *trace = vv_trace_new();
  uint32_t system =
      add_track(trace, VV_NONE, add_process(trace, 1, "system_server"), "atrace_async_slice");
  add_slice(trace, system, VV_NONE, 100 * MS, 100 * MS, "launchingActivity#1");
  add_slice(trace, system, VV_NONE, 200 * MS, 0, "launchingActivity#1:completed-cold:app");
  return trace;
}

static const vv_health_issue *issue_named(const vv_analysis *analysis, const char *name) {
  VV_EACH (issue, &analysis->health) {
    if (!strcmp(issue->name, name)) return issue;
  }
  fail_msg("no health issue %s", name);
  return NULL;
}

TEST(a_wrapped_ring_is_not_loss) {
  vv_trace *trace = trace_with_startup();
  vv_stats_set_indexed(&trace->stats, VV_STAT_traced_buf_chunks_overwritten, 0, 900);
  vv_stats_set_indexed(&trace->stats, VV_STAT_traced_buf_patches_failed, 0, 2);
  vv_analysis *analysis = analyze_all(trace);
  assert_false(analysis->has_loss);
  assert_string_equal(issue_named(analysis, "traced_buf_chunks_overwritten")->kind, "note");
  finish(trace, analysis);
}

TEST(a_full_discard_buffer_cuts_the_trace_off) {
  vv_trace *trace = trace_with_startup();
  vv_stats_set_indexed(&trace->stats, VV_STAT_traced_buf_chunks_discarded, 0, 5);
  vv_analysis *analysis = analyze_all(trace);
  assert_true(analysis->has_loss);
  assert_string_equal(issue_named(analysis, "traced_buf_chunks_discarded")->kind, "cut_off");
  assert_non_null(strstr(analysis->config, "write_into_file: true"));
  assert_string_equal(vv_vec_last(&analysis->findings)->kind, "health");
  finish(trace, analysis);
}

TEST(loss_counts_only_inside_the_startup_or_at_an_unknown_time) {
  static const struct {
    int64_t ts;
    bool counts;
  } CASES[] = {{50 * MS, false}, {150 * MS, true}, {VV_NO_TIME, true}};
  for (size_t i = 0; i < VV_LENGTH(CASES); i++) {
    vv_trace *trace = trace_with_startup();
    vv_stats_set_indexed(&trace->stats, VV_STAT_ftrace_cpu_has_data_loss, 3, 1);
    vv_stats_place(&trace->stats, (vv_incident){VV_STAT_ftrace_cpu_has_data_loss, VV_NONE,
                                                CASES[i].ts, -1, CASES[i].ts});
    vv_analysis *analysis = analyze_all(trace);
    assert_int_equal(analysis->has_loss, CASES[i].counts);
    assert_non_null(
        strstr(issue_named(analysis, "ftrace_cpu_has_data_loss")->config, "buffer_size_kb"));
    finish(trace, analysis);
  }
}

TEST(the_main_thread_is_the_marked_one) {
  vv_trace *trace = vv_trace_new();
  uint32_t upid = add_process(trace, 10, "java");
  uint32_t launcher = add_thread(trace, upid, 10, false),
           marked = add_thread(trace, upid, 11, true);
  add_slice(trace, launcher, VV_NONE, 0, 30 * MS, "monitor contention with owner x (11) waiters=0");
  add_slice(trace, marked, VV_NONE, 0, 20 * MS, "monitor contention with owner y (10) waiters=0");
  vv_analysis *analysis = analyze_all(trace);
  assert_int_equal(analysis->contention.count, 1);
  assert_int_equal(analysis->contention.items->where.tid, 11);
  assert_int_equal(analysis->threads.count, 1);
  assert_int_equal(analysis->threads.items->where.tid, 10);
  finish(trace, analysis);
}

TEST(a_run_cut_short_by_lost_events_is_unknown) {
  vv_trace *trace = vv_trace_new();
  uint32_t track = add_thread(trace, add_process(trace, 10, "app"), 10, true);
  add_switch(trace, 0, 0, 1, "S");
  add_switch(trace, 0, 100, 0, "S");
  trace->sched.dur[0] = VV_UNFINISHED;
  add_switch(trace, 0, 200, 1, "S");
  add_switch(trace, 0, 300, 0, "S");
  uint32_t outer = add_slice(trace, track, VV_NONE, 0, 300, "outer");
  add_slice(trace, track, outer, 10, 50, "inner");
  vv_analysis *analysis = analyze_all(trace);
  assert_int_equal(analysis->methods.items[0].cpu_ns, 100);
  assert_true(analysis->methods.items[0].cpu_is_partial);
  assert_true(analysis->methods.items[1].cpu_ns == VV_NOT_KNOWN);
  finish(trace, analysis);
}

static void add_frame(vv_trace *trace, uint32_t track, int64_t ts, int64_t dur, int64_t token,
                      const char *tag) {
  vv_arg args[] = {
      vv_arg_of(vv_trace_intern(trace, "Surface frame token"), VV_ARG_INT, token),
      vv_arg_of(vv_trace_intern(trace, "Jank tag"), VV_ARG_STRING, vv_trace_intern(trace, tag))};
  uint32_t slice = add_slice(trace, track, VV_NONE, ts, dur, "frame");
  trace->slices.args[slice] = vv_args_intern(&trace->args, args, VV_LENGTH(args));
}

TEST(the_frame_timeline_decides_what_is_jank) {
  vv_trace *trace = vv_trace_new();
  uint32_t upid = add_process(trace, 10, "app"), thread = add_thread(trace, upid, 10, true);
  uint32_t actual = add_track(trace, VV_NONE, upid, "android_actual_frame_timeline");
  uint32_t expected = add_track(trace, VV_NONE, upid, "android_expected_frame_timeline");
  add_frame(trace, expected, 0, 8 * MS, 1, "");
  add_frame(trace, actual, 0, 5 * MS, 1, "No Jank");
  add_frame(trace, actual, 0, 12 * MS, 1, "Self Jank");  // its second layer
  uint32_t do_frame = add_slice(trace, thread, VV_NONE, MS, 10 * MS, "Choreographer#doFrame 1");
  add_slice(trace, thread, do_frame, 2 * MS, 8 * MS, "inflate");
  add_frame(trace, actual, 20 * MS, 30 * MS, 2, "Buffer Stuffing");
  add_frame(trace, actual, 60 * MS, 4 * MS, 3, "Other Jank");

  vv_analysis *analysis = analyze_all(trace);
  const vv_frame_summary *summary = analysis->frames.items;
  assert_int_equal(summary->frames, 3);
  assert_int_equal(summary->janky, 2);
  assert_int_equal(summary->janky_by_app, 1);
  assert_int_equal(summary->overrun_ns, 4 * MS);
  assert_string_equal(analysis->janky_frames.items->slice, "inflate");
  assert_string_equal(analysis->findings.items->kind, "jank");
  assert_int_equal(analysis->async_slices.count, 0);
  finish(trace, analysis);
}

// Anything that walked a slice's ancestors or descendants would not finish this.
TEST(deep_nesting_takes_one_pass) {
  enum { DEPTH = 300000 };
  vv_trace *trace = vv_trace_new();
  uint32_t track = add_thread(trace, add_process(trace, 10, "app"), 10, true), parent = VV_NONE;
  for (int64_t depth = 0; depth < DEPTH; depth++) {
    parent =
        add_slice(trace, track, parent, depth, 2 * (DEPTH - depth), depth % 2 ? "odd" : "even");
    add_switch(trace, 0, 2 * depth, depth % 2 ? 0 : 1, "S");
  }
  vv_analysis *analysis = analyze_all(trace);
  const vv_method *even = analysis->methods.items;
  assert_int_equal(even->calls, DEPTH / 2);
  assert_int_equal(even->wall_ns, 2 * DEPTH);
  assert_int_equal(even->self_ns, DEPTH);
  assert_int_equal(even->cpu_ns, DEPTH);
  finish(trace, analysis);
}

TEST(the_top_rows_are_the_first_of_all_rows) {
  vv_trace *trace = vv_trace_new();
  uint32_t track = add_thread(trace, add_process(trace, 10, "app"), 10, true);
  uint64_t seed = 7;
  for (int64_t i = 0; i < 3000; i++) {
    char name[32];
    snprintf(name, sizeof name, "method%d", (int)i);
    add_slice(trace, track, VV_NONE, i * 100 * MS, 10 * MS + random_below(&seed, 500), name);
  }
  vv_error error;
  vv_analysis *all = analyze_all(trace), *top = vv_analyze(trace, NULL, &error);
  assert_int_equal(top->methods.count, 10);
  assert_int_equal(top->methods.total, 3000);
  for (size_t i = 0; i < 10; i++)
    assert_string_equal(top->methods.items[i].name, all->methods.items[i].name);
  vv_analysis_free(all);
  finish(trace, top);
}
