// The report for people. A section with nothing to say is left out.
#include <stdio.h>

#include "analysis/analyzer.h"
#include "analysis/process_names.h"
#include "report/breakdown_text.h"
#include "report/evidence.h"
#include "report/probes.h"

enum { STARTUPS_LISTED = 50, STARTUPS_BROKEN_DOWN = 3, UNFINISHED_SHOWN = 5 };

typedef struct {
  vv_page *page;
  vv_buffer *out, *row;
  const vv_analysis *analysis;
  bool names_processes;
} writer;

static int64_t since_start(const writer *self, int64_t ts) { return ts - self->analysis->start_ts; }

// Ends a heading, with how much of the list follows it.
static void end_heading(const writer *self, size_t shown, size_t total) {
  vv_say(self->out, shown < total ? " (top {count} of {count})\n" : "\n", (int64_t)shown,
         (int64_t)total);
}

static void end_table(const writer *self, const char *alignments) {
  vv_page_table(self->page, alignments);
  vv_say(self->out, "\n");
}

// A cell of its own, which is dropped when the report is about one process.
static void process_cell(const writer *self, const vv_actor *actor) {
  if (vv_has_namesakes(vv_analyzed_trace(self->analysis), actor->process)) {
    vv_say(self->row, "{process} ({count})\t", actor, actor->pid);
  } else {
    bool worth_saying = self->names_processes && actor->pid != VV_NOT_KNOWN;
    vv_say(self->row, worth_saying ? "{process}\t" : "-\t", actor);
  }
}

static void thread_cell(const writer *self, const vv_actor *actor) {
  vv_say(self->row,
         actor->is_main               ? "main\t"
         : actor->tid == VV_NOT_KNOWN ? "-\t"
                                      : "{thread}\t",
         actor);
}

static void name_or_dash(const writer *self, const char *name, const char *end) {
  vv_say(self->row, name ? "{name}" : "-", name);
  vv_say(self->row, end);
}

static void write_findings(const writer *self) {
  const vv_analysis *analysis = self->analysis;
  if (analysis->startups.count == 1) {
    const vv_launch *launch = analysis->startups.items;
    vv_say(self->out, "{name}: {text}{text} in {time}\n\n", launch->package,
           launch->type ? launch->type : "", launch->type ? " start" : "startup", launch->dur_ns);
  } else {
    if (analysis->process) vv_say(self->out, "{name}: ", analysis->process);
    vv_say(self->out, "{time} of trace", analysis->dur_ns);
    vv_say(self->out, analysis->startups.count ? ", {count} startups\n\n" : "\n\n",
           (int64_t)analysis->startups.count);
  }
  vv_say(self->out, analysis->findings.count ? "Findings\n" : "Findings\n  Nothing stands out.\n");
  VV_EACH (finding, &analysis->findings) {
    char lead[32];
    snprintf(lead, sizeof lead, "  %td. ", finding - analysis->findings.items + 1);
    vv_say(self->row, "{text}", finding->text);
    vv_page_paragraph(self->page, lead);
  }
  vv_say(self->out, "\n");
}

static void write_startup(const writer *self, const vv_launch *launch) {
  vv_say(self->out, "Main thread during the {time} startup", launch->dur_ns);
  if (self->analysis->startups.count > 1) vv_say(self->out, " of {name}", launch->package);
  vv_say(self->out, " at {time}", since_start(self, launch->ts));
  if (launch->dur_without_trampoline_ns != launch->dur_ns) {
    vv_say(self->out, " ({time} of it after a trampoline)", launch->dur_without_trampoline_ns);
  }
  vv_say(self->out, "\n");
  vv_write_breakdown(self->page, launch->main_thread);
}

static bool is_among_longest(const vv_analysis *analysis, const vv_launch *launch) {
  size_t longer = 0;
  VV_EACH (other, &analysis->startups) {
    longer += other->dur_ns > launch->dur_ns || (other->dur_ns == launch->dur_ns && other < launch);
    if (longer == STARTUPS_BROKEN_DOWN) return false;
  }
  return true;
}

static void write_startups(const writer *self) {
  const vv_analysis *analysis = self->analysis;
  if (analysis->startups.count > 1) {
    size_t listed = VV_MIN(analysis->startups.count, STARTUPS_LISTED);
    vv_say(self->out, "Startups");
    vv_say(self->out,
           listed < analysis->startups.count ? " (the first {count}; JSON has all)\n" : "\n",
           (int64_t)listed);
    vv_say(self->row, "at\ttook\ttype\tpackage\n");
    for (size_t i = 0; i < listed; i++) {
      const vv_launch *launch = &analysis->startups.items[i];
      vv_say(self->row, "{time}\t{time}\t", since_start(self, launch->ts), launch->dur_ns);
      name_or_dash(self, launch->type, "\t");
      name_or_dash(self, launch->package, "\n");
    }
    end_table(self, "rrll");
  }
  VV_EACH (launch, &analysis->startups) {
    if (launch->main_thread && is_among_longest(analysis, launch)) write_startup(self, launch);
  }
}

static void write_busiest_thread(const writer *self) {
  const vv_breakdown *busiest = self->analysis->busiest_threads.items;
  if (!busiest) return;
  vv_say(self->out, busiest->where.is_main ? "Main thread" : "Busiest thread ({thread})",
         &busiest->where);
  if (busiest->where.pid != VV_NOT_KNOWN) vv_say(self->out, " of {process}", &busiest->where);
  vv_say(self->out, ", for {time} from {time}\n", busiest->dur_ns, since_start(self, busiest->ts));
  vv_write_breakdown(self->page, busiest);
}

static void write_methods(const writer *self, const vv_method_list *methods, const char *title,
                          const char *noun) {
  vv_say(self->out, "{text} over {time} in the whole trace", title, self->analysis->threshold_ns);
  if (!methods->count) {
    vv_say(self->out, "\n  None; --threshold sets a lower limit.\n\n");
    return;
  }
  end_heading(self, methods->count, methods->total);
  bool has_cpu = false;
  VV_EACH (method, methods) has_cpu |= method->cpu_ns != VV_NOT_KNOWN;
  vv_say(self->row, "wall\tself\t{text}\tcalls\tprobes\tprocess\tthread\t{text}\n",
         has_cpu ? "CPU" : "thread clock", noun);
  VV_EACH (method, methods) {
    vv_say(self->row, "{time}\t{time}\t{text}{time}\t{count}\t", method->wall_ns, method->self_ns,
           method->cpu_is_partial ? ">" : "", has_cpu ? method->cpu_ns : method->thread_clock_ns,
           method->calls);
    bool has_probes = method->probe_ns != VV_NOT_KNOWN && method->wall_ns;
    vv_say(self->row, has_probes ? "{share}\t" : "-\t", method->probe_ns, method->wall_ns);
    process_cell(self, &method->where);
    thread_cell(self, &method->where);
    if (method->thread_count > 1) {
      self->row->count--;
      vv_say(self->row, " +{count}\t", method->thread_count - 1);
    }
    vv_say(self->row, method->counts_resumes ? "{name} (calls are resumes)" : "{name}",
           method->name);
    vv_say(self->row, method->unfinished_calls ? " (and {count} unfinished)\n" : "\n",
           method->unfinished_calls);
  }
  end_table(self, "rrrrrlll");
}

static void write_threads(const writer *self) {
  const vv_analysis *analysis = self->analysis;
  if (analysis->processes.total > 1) {
    vv_say(self->out, "Processes by CPU");
    end_heading(self, analysis->processes.count, analysis->processes.total);
    vv_say(self->row, "CPU\tmain thread\tpid\tprocess\n");
    VV_EACH (load, &analysis->processes) {
      vv_say(self->row, "{time}\t{time}\t{count}\t", load->cpu_ns, load->main_thread_cpu_ns,
             load->where.pid);
      name_or_dash(self, load->where.process_label, "\n");
    }
    end_table(self, "rrrl");
  }
  if (!analysis->threads.count) return;
  bool has_cpu = analysis->threads.items->cpu_ns != VV_NOT_KNOWN;
  vv_say(self->out, has_cpu ? "Background threads by CPU" : "Background threads by time in slices");
  end_heading(self, analysis->threads.count, analysis->threads.total);
  vv_say(self->row, "CPU\tin startup\tin slices\ttid\tprocess\tthread\tbusiest in\n");
  VV_EACH (load, &analysis->threads) {
    vv_say(self->row, "{text}{time}\t{time}\t{time}\t{count}\t", load->cpu_is_partial ? ">" : "",
           load->cpu_ns, load->startup_cpu_ns,
           load->cpu_ns == VV_NOT_KNOWN ? load->slices_ns : VV_NOT_KNOWN, load->where.tid);
    process_cell(self, &load->where);
    name_or_dash(self, load->where.thread, "\t");
    name_or_dash(self, load->top_slice, "\n");
  }
  end_table(self, "rrrrlll");
}

static void say_method(const writer *self, const char *method, const char *source) {
  if (method) vv_say(self->row, source ? " in {name} ({name})" : " in {name}", method, source);
}

static void write_contention(const writer *self) {
  const vv_analysis *analysis = self->analysis;
  if (!analysis->contention.count) return;
  vv_say(self->out, "Lock contention on the main thread");
  end_heading(self, analysis->contention.count, analysis->contention.total);
  vv_say(self->row, "at\twaited\tprocess\tlock\n");
  VV_EACH (wait, &analysis->contention) {
    vv_say(self->row, "{time}\t{time}\t", since_start(self, wait->ts), wait->dur_ns);
    process_cell(self, &wait->where);
    vv_say(self->row, "wanted");
    say_method(self, wait->method, wait->source);
    vv_say(self->row, "\n\t\t\theld by {thread}", &wait->owner);
    say_method(self, wait->owner_method, wait->owner_source);
    vv_say(self->row, "\n");
  }
  end_table(self, "rrll");
}

static void write_binder(const writer *self) {
  const vv_analysis *analysis = self->analysis;
  if (!analysis->binder.count) return;
  vv_say(self->out, "Slow binder calls");
  end_heading(self, analysis->binder.count, analysis->binder.total);
  vv_say(self->row, "at\ttook\tprocess\tthread\tcalled from\tserver\n");
  VV_EACH (call, &analysis->binder) {
    vv_say(self->row, "{time}\t{time}\t", since_start(self, call->ts), call->dur_ns);
    process_cell(self, &call->where);
    thread_cell(self, &call->where);
    name_or_dash(self, call->caller, "\t");
    vv_say(self->row, call->server.pid == VV_NOT_KNOWN ? "-" : "{process}", &call->server);
    if (call->name) vv_say(self->row, " for {name}", call->name);
    vv_say(self->row, call->server_slice ? " (busy with {slice})\n" : "\n", call->server_slice);
  }
  end_table(self, "rrllll");
}

static void write_frames(const writer *self) {
  const vv_analysis *analysis = self->analysis;
  if (!analysis->frames.count) return;
  vv_say(self->out, "Frames");
  end_heading(self, analysis->frames.count, analysis->frames.total);
  vv_say(self->row, "frames\tjanky\tapp's fault\tmedian\tlongest\tprocess\tsource\n");
  VV_EACH (summary, &analysis->frames) {
    vv_say(self->row, "{count}\t{count}\t{count}\t{time}\t{time}\t", summary->frames,
           summary->janky, summary->janky_by_app, summary->median_ns, summary->longest_ns);
    process_cell(self, &summary->where);
    vv_say(self->row, summary->from_timeline ? "FrameTimeline\n" : "Choreographer#doFrame\n");
  }
  end_table(self, "rrrrrll");
  if (!analysis->janky_frames.count) return;
  vv_say(self->out, "Janky frames");
  end_heading(self, analysis->janky_frames.count, analysis->janky_frames.total);
  vv_say(self->row, "at\ttook\tbudget\tdoFrame\tDrawFrame\tprocess\twhy\n");
  VV_EACH (frame, &analysis->janky_frames) {
    vv_say(self->row, "{time}\t{time}\t{time}\t{time}\t{time}\t", since_start(self, frame->ts),
           frame->dur_ns, frame->budget_ns, frame->do_frame_ns, frame->draw_frame_ns);
    process_cell(self, &frame->where);
    if (frame->jank_type) vv_say(self->row, frame->slice ? "{name}: " : "{name}", frame->jank_type);
    vv_say(self->row, frame->slice ? "{name}\n" : "\n", frame->slice);
  }
  end_table(self, "rrrrrll");
}

static void write_unfinished(const writer *self) {
  const vv_analysis *analysis = self->analysis;
  size_t shown = analysis->unfinished.count;
  if (!shown) return;
  if (shown < analysis->unfinished.total) shown = VV_MIN(shown, UNFINISHED_SHOWN);
  vv_say(self->out, "Unfinished slices");
  end_heading(self, shown, analysis->unfinished.total);
  vv_say(self->row, "from\topen for\tCPU so far\tprocess\tthread\tslice\n");
  for (size_t i = 0; i < shown; i++) {
    const vv_unfinished_slice *slice = &analysis->unfinished.items[i];
    vv_say(self->row, "{time}\t{time}\t{time}\t", since_start(self, slice->ts), slice->open_ns,
           slice->cpu_ns);
    process_cell(self, &slice->where);
    thread_cell(self, &slice->where);
    vv_say(self->row, slice->end_was_lost ? "{name} (its end was lost)\n" : "{name}\n",
           slice->name);
  }
  end_table(self, "rrrlll");
}

static void write_health(const writer *self) {
  const vv_analysis *analysis = self->analysis;
  vv_say(self->out, "Trace health\n");
  bool lost_any = false;
  VV_EACH (issue, &analysis->health) lost_any |= vv_is_loss(issue);
  if (!lost_any) vv_say(self->out, "  - No sign of lost or damaged events.\n");
  VV_EACH (issue, &analysis->health) {
    vv_say(self->row, "{text}", issue->text);
    vv_page_paragraph(self->page, "  - ");
  }
  if (!analysis->config) return;
  vv_say(self->out, "  Merge this into the trace config:\n");
  for (vv_text lines = vv_text_of(analysis->config); lines.size;) {
    vv_text line = vv_text_split(&lines, '\n');
    vv_buffer_printf(self->out, "    %.*s\n", VV_TEXT_ARGS(line));
  }
}

// Whether any row is about a process other than the one that a heading names.
static bool needs_process_column(const vv_analysis *analysis) {
  if (analysis->process) return false;
  if (!analysis->busiest_threads.count) return true;
  int64_t pid = analysis->busiest_threads.items->where.pid;
  bool differs = false;
#define CHECK(list) \
  VV_EACH (row, &analysis->list) differs |= row->where.pid != pid && row->where.pid != VV_NOT_KNOWN
  CHECK(methods);
  CHECK(async_slices);
  CHECK(threads);
  CHECK(contention);
  CHECK(binder);
  CHECK(frames);
  CHECK(unfinished);
  return differs;
}

static void render(vv_page *page, const void *subject) {
  const vv_analysis *analysis = subject;
  const writer self = {page, &page->out, &page->draft, analysis, needs_process_column(analysis)};
  write_findings(&self);
  write_startups(&self);
  write_busiest_thread(&self);
  write_methods(&self, &analysis->methods, "Methods", "method");
  if (analysis->async_slices.count)
    write_methods(&self, &analysis->async_slices, "Async slices", "slice");
  vv_write_probes(page, analysis);
  write_threads(&self);
  write_contention(&self);
  write_binder(&self);
  write_frames(&self);
  write_unfinished(&self);
  vv_write_evidence_section(page, analysis->evidence);
  write_health(&self);
}

char *vv_analysis_text(const vv_analysis *analysis, vv_error *error) {
  return vv_page_render(render, analysis, error);
}
