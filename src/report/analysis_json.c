// The report for programs. Keys are the fields of include/vivace/analyze.h.
#include "report/evidence.h"
#include "report/json_fields.h"
#include "report/page.h"

static void write_process(vv_json *json, const vv_actor *row) {
  NAME(process);
  NUMBER(pid);
}

static void write_actor(vv_json *json, const vv_actor *row) {
  write_process(json, row);
  NAME(thread);
  NUMBER(tid);
  FLAG(is_main);
}

static void write_other(vv_json *json, const char *key, const vv_actor *actor) {
  if (actor->pid == VV_NOT_KNOWN && actor->tid == VV_NOT_KNOWN && !actor->thread) {
    vv_json_null(json, key);
    return;
  }
  vv_json_begin_object(json, key);
  write_actor(json, actor);
  vv_json_end_object(json);
}

static void write_finding(vv_json *json, const vv_finding *row) {
  STRING(kind);
  STRING(text);
  NUMBER(dur_ns);
  write_actor(json, &row->where);
}

static void write_cause(vv_json *json, const vv_cause *row) {
  vv_json_string(json, "part", vv_part_name(row->part));
  NUMBER(dur_ns);
  NUMBER(count);
  NUMBER(longest_ns);
  NUMBER(longest_ts);
  NAME(slice);
  NAME(parent);
  NAME(root);
  FLAG(slice_unfinished);
  write_other(json, "other", &row->other);
  FLAG(other_is_kernel);
  NAME(detail);
  NAME(other_slice);
  STRING(text);
}

static void write_phase(vv_json *json, const vv_phase *row) {
  NAME(name);
  NUMBER(ts);
  NUMBER(dur_ns);
  NUMBER(cpu_ns);
  vv_json_string(json, "largest_part", vv_part_name(row->largest_part));
  FLAG(unfinished);
}

static void write_self_time(vv_json *json, const vv_self_time *row) {
  NAME(name);
  NUMBER(calls);
  NUMBER(self_ns);
  NUMBER(cpu_ns);
  FLAG(unfinished);
}

static void write_breakdown(vv_json *json, const vv_breakdown *row) {
  // These hold lists of their own, so they are spread over more lines than other rows.
  unsigned indent_depth = json->indent_depth;
  json->indent_depth = json->depth + 1;
  write_actor(json, &row->where);
  NUMBER(ts);
  NUMBER(dur_ns);
  NUMBER(cpu_ns);
  FLAG(has_wakeups);
  vv_json_begin_object(json, "parts_ns");
  for (vv_part part = 0; part < VV_PART_COUNT; part++)
    vv_json_number(json, vv_part_name(part), row->parts_ns[part]);
  vv_json_end_object(json);
  LIST(causes, write_cause);
  LIST(phases, write_phase);
  LIST(slices, write_self_time);
  json->indent_depth = indent_depth;
}

static void write_launch(vv_json *json, const vv_launch *row) {
  NAME(package);
  NAME(type);
  NUMBER(ts);
  NUMBER(dur_ns);
  NUMBER(dur_without_trampoline_ns);
  if (!row->main_thread) {
    vv_json_null(json, "main_thread");
    return;
  }
  vv_json_begin_object(json, "main_thread");
  write_breakdown(json, row->main_thread);
  vv_json_end_object(json);
}

static void write_method(vv_json *json, const vv_method *row) {
  NAME(name);
  NUMBER(calls);
  NUMBER(wall_ns);
  NUMBER(self_ns);
  NUMBER(cpu_ns);
  FLAG(cpu_is_partial);
  NUMBER(thread_clock_ns);
  NUMBER(self_cpu_ns);
  NUMBER(probe_ns);
  NUMBER(self_probe_ns);
  NUMBER(longest_ns);
  NUMBER(main_thread_ns);
  NUMBER(unfinished_calls);
  FLAG(counts_resumes);
  NUMBER(thread_count);
  write_actor(json, &row->where);
}

static void write_probe_load(vv_json *json, const vv_probe_load *row) {
  write_process(json, &row->where);
  NUMBER(call_ns);
  NUMBER(calls);
  NUMBER(total_ns);
}

static void write_tiny_method(vv_json *json, const vv_tiny_method *row) {
  NAME(name);
  NUMBER(calls);
  NUMBER(work_ns);
  NUMBER(saving_ns);
}

static void write_thread(vv_json *json, const vv_thread_load *row) {
  vv_json_name(json, "name", row->where.thread);
  vv_json_number(json, "tid", row->where.tid);
  write_process(json, &row->where);
  NUMBER(cpu_ns);
  FLAG(cpu_is_partial);
  NUMBER(startup_cpu_ns);
  NUMBER(slices_ns);
  NAME(top_slice);
}

static void write_process_load(vv_json *json, const vv_process_load *row) {
  write_process(json, &row->where);
  NUMBER(cpu_ns);
  NUMBER(main_thread_cpu_ns);
}

static void write_lock_wait(vv_json *json, const vv_lock_wait *row) {
  NUMBER(ts);
  NUMBER(dur_ns);
  write_actor(json, &row->where);
  NAME(method);
  NAME(source);
  write_other(json, "owner", &row->owner);
  NAME(owner_method);
  NAME(owner_source);
  NAME(owner_slice);
  NUMBER(waiters);
}

static void write_binder_call(vv_json *json, const vv_binder_call *row) {
  NUMBER(ts);
  NUMBER(dur_ns);
  NAME(name);
  write_actor(json, &row->where);
  NAME(caller);
  write_other(json, "server", &row->server);
  NUMBER(server_dur_ns);
  NAME(server_slice);
}

static void write_frame_summary(vv_json *json, const vv_frame_summary *row) {
  write_process(json, &row->where);
  FLAG(from_timeline);
  NUMBER(frames);
  NUMBER(janky);
  NUMBER(janky_by_app);
  NUMBER(median_ns);
  NUMBER(longest_ns);
  NUMBER(overrun_ns);
}

static void write_janky_frame(vv_json *json, const vv_janky_frame *row) {
  NUMBER(ts);
  NUMBER(dur_ns);
  write_process(json, &row->where);
  NUMBER(budget_ns);
  NUMBER(vsync_id);
  NUMBER(do_frame_ns);
  NUMBER(draw_frame_ns);
  NAME(jank_type);
  FLAG(app_is_at_fault);
  NAME(slice);
  write_other(json, "slice_thread", &row->slice_thread);
}

static void write_unfinished(vv_json *json, const vv_unfinished_slice *row) {
  NAME(name);
  NUMBER(ts);
  NUMBER(open_ns);
  NUMBER(cpu_ns);
  FLAG(end_was_lost);
  FLAG(pairing_uncertain);
  write_actor(json, &row->where);
}

static void write_issue(vv_json *json, const vv_health_issue *row) {
  STRING(kind);
  STRING(name);
  NUMBER(count);
  FLAG(in_window);
  STRING(text);
  STRING(config);
}

static void write_totals(vv_json *json, const vv_analysis *row) {
#define TOTAL(field) vv_json_int(json, #field, (int64_t)row->field.total)
  vv_json_begin_object(json, "totals");
  TOTAL(methods);
  TOTAL(async_slices);
  TOTAL(threads);
  TOTAL(processes);
  TOTAL(contention);
  TOTAL(binder);
  TOTAL(frames);
  TOTAL(janky_frames);
  TOTAL(unfinished);
  TOTAL(probes);
  TOTAL(tiny_methods);
  vv_json_end_object(json);
}

static void render(vv_page *page, const void *subject) {
  const vv_analysis *row = subject;
  vv_json *json = &(vv_json){.out = &page->out, .indent_depth = 2};
  vv_json_begin_object(json, NULL);
  NUMBER(start_ts);
  NUMBER(dur_ns);
  NAME(process);
  NUMBER(threshold_ns);
  LIST(findings, write_finding);
  LIST(startups, write_launch);
  LIST(busiest_threads, write_breakdown);
  LIST(methods, write_method);
  LIST(async_slices, write_method);
  LIST(threads, write_thread);
  LIST(processes, write_process_load);
  LIST(contention, write_lock_wait);
  LIST(binder, write_binder_call);
  LIST(frames, write_frame_summary);
  LIST(janky_frames, write_janky_frame);
  LIST(unfinished, write_unfinished);
  LIST(probes, write_probe_load);
  LIST(tiny_methods, write_tiny_method);
  write_totals(json, row);
  LIST(health, write_issue);
  FLAG(has_loss);
  vv_write_evidence_member(json, page, row->evidence);
  STRING(config);
  vv_json_end_object(json);
  vv_vec_push(&page->out, '\n');
}

char *vv_analysis_json(const vv_analysis *analysis, vv_error *error) {
  return vv_page_render(render, analysis, error);
}
