#include "analysis/health.h"

#include "analysis/wording.h"

// Each line once, however many remedies share it.
static void append_lines(vv_buffer *out, const char *lines, const char *indent) {
  for (vv_text rest = lines ? vv_text_of(lines) : (vv_text){0}; rest.size;) {
    vv_text line = vv_text_split(&rest, '\n');
    if (out->count && memmem(out->items, out->count, line.data, line.size)) continue;
    vv_buffer_printf(out, "%s%.*s\n", indent, VV_TEXT_ARGS(line));
  }
}

static const char *config_for(vv_analyzer *analyzer, const vv_remedy *remedies, size_t count) {
  vv_buffer *out = &analyzer->text;
  bool needs_ftrace = false;
  for (size_t i = 0; i < count; i++) {
    append_lines(out, remedies[i].top_level, "");
    needs_ftrace |= remedies[i].ftrace != NULL;
  }
  if (needs_ftrace) {
    vv_buffer_printf(out, "data_sources { config { name: \"linux.ftrace\" ftrace_config {\n");
    for (size_t i = 0; i < count; i++) append_lines(out, remedies[i].ftrace, "  ");
    vv_buffer_printf(out, "} } }\n");
  }
  return out->count ? vv_take_text(analyzer) : NULL;
}

void vv_health_add(vv_health *self, vv_health_issue issue, vv_remedy remedy) {
  issue.text = vv_take_text(self->analyzer);
  issue.config = config_for(self->analyzer, &remedy, 1);
  vv_vec_push(&self->issues, issue);
  vv_vec_push(&self->remedies, remedy);
}

static void check_unfinished(vv_health *self) {
  vv_analyzer *analyzer = self->analyzer;
  vv_trace *trace = analyzer->trace;
  int64_t count = (int64_t)analyzer->result.unfinished.total;
  if (!count) return;
  uint32_t culprit = VV_NONE, uncertain = VV_NONE;
  const vv_open_slices *open_slices = vv_trace_open_slices(trace);
  VV_EACH (open, open_slices) {
    uint32_t utid = vv_slice_utid(trace, open->slice);
    if (utid == VV_NONE || !vv_is_selected(analyzer, vv_thread_upid(trace, utid))) continue;
    if (culprit == VV_NONE && open->limit != INT64_MAX) culprit = open->slice;
    if (uncertain == VV_NONE && open->finished_ns) uncertain = open->slice;
  }
  vv_say(&analyzer->text, "{count} slice{s} never ended; no method's time includes {text}.", count,
         count == 1 ? "it" : "them");
  if (culprit != VV_NONE) {
    vv_actor where = vv_thread_actor(trace, vv_slice_utid(trace, culprit));
    vv_say(&analyzer->text,
           " The end of {slice} on {thread} is missing, as the slice around it ended.",
           vv_slice_name(trace, culprit).data, &where);
  }
  if (uncertain != VV_NONE) {
    vv_actor where = vv_thread_actor(trace, vv_slice_utid(trace, uncertain));
    vv_say(&analyzer->text,
           " The pairing of begins and ends inside {slice} on {thread} is uncertain: it may still "
           "have been running, or a slice inside it lacks its end and took the next one.",
           vv_slice_name(trace, uncertain).data, &where);
  }
  vv_health_add(self,
                (vv_health_issue){
                    .kind = "note", .name = "unfinished_slices", .count = count, .in_window = true},
                (vv_remedy){0});
}

static void build(void *scratch) {
  vv_health *self = scratch;
  vv_analyzer *analyzer = self->analyzer;
  vv_health_check_loss(self);
  vv_health_check_sources(self);
  check_unfinished(self);
  VV_LIST_COPY(analyzer, &analyzer->result.health, &self->issues, self->issues.count);
  analyzer->result.config = config_for(analyzer, self->remedies.items, self->remedies.count);
}

static void release(void *scratch) {
  vv_health *self = scratch;
  vv_vec_free(&self->issues);
  vv_vec_free(&self->remedies);
}

void vv_analyze_health(vv_analyzer *self) {
  vv_with_scratch(&(vv_health){.analyzer = self}, build, release);
}
