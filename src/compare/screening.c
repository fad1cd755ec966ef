// Leaves out the runs that would mislead: those that are too damaged, and those of another app.
#include "analysis/wording.h"
#include "base/unicode.h"
#include "compare/comparer.h"

// A run with losses must still have this share of the usual count of slices.
static const double LEAST_INTACT_SHARE = 0.95;

void vv_leave_out(vv_comparer *self, vv_summary *summary, const char *reason) {
  summary->run.left_out = vv_keep_string(self, reason);
  summary->run.text = vv_keep_text(self);
}

void vv_leave_out_for(vv_comparer *self, vv_summary *summary, const char *reason,
                      const vv_error *cause) {
  vv_text message = vv_text_of(cause->message);
  vv_append_printable(&self->text, message);
  if (!vv_text_ends(message, "?")) vv_say(&self->text, ".");
  vv_leave_out(self, summary, reason);
}

// The median count of slices in the runs that lost nothing; 0 if there are none.
static double usual_slices(vv_comparer *self, double *counts, vv_side side) {
  size_t count = 0;
  VV_EACH (summary, &self->summaries) {
    if (summary->side == side && !summary->run.left_out && !summary->has_loss) {
      counts[count++] = (double)summary->slices;
    }
  }
  return count ? vv_median(counts, count) : 0;
}

static void screen_damage(vv_comparer *self) {
  double *counts, usual[VV_SIDE_COUNT];
  VV_NEW(self, counts, self->summaries.count);
  for (vv_side side = 0; side < VV_SIDE_COUNT; side++)
    usual[side] = usual_slices(self, counts, side);
  VV_EACH (summary, &self->summaries) {
    if (summary->run.left_out || !summary->has_loss) continue;
    double expected = usual[summary->side] ? usual[summary->side] : usual[!summary->side];
    double slices = (double)summary->slices;
    if (slices < LEAST_INTACT_SHARE * expected) {
      vv_say(&self->text, "it has {count} slice{s} where whole runs have {count}. ",
             summary->slices, (int64_t)expected);
    } else if (slices < LEAST_INTACT_SHARE * (slices + (double)summary->lost_slices)) {
      vv_say(&self->text, "it lost too many events. ");
    } else if (summary->is_cut_off && !expected) {
      vv_say(&self->text, "it is cut off, and no whole run shows how much is missing. ");
    } else {
      continue;
    }
    vv_say(&self->text, "{text}", summary->run.text);
    vv_leave_out(self, summary, "damaged");
  }
}

static vv_string commonest_app(const vv_comparer *self) {
  vv_string best = 0;
  size_t most = 0;
  VV_EACH (summary, &self->summaries) {
    if (summary->side != VV_BASE || summary->run.left_out) continue;
    size_t count = 0;
    VV_EACH (other, &self->summaries) {
      count += other->side == VV_BASE && !other->run.left_out && other->app == summary->app;
    }
    if (count > most) best = summary->app;
    most = VV_MAX(most, count);
  }
  return best;
}

static bool is_package(const char *name) {
  const char *dot = name ? strchr(name, '.') : NULL;
  return dot && !strpbrk(name, "/ ") && (strchr(dot + 1, '.') || !strncmp(name, "com.", 4));
}

// com.example and com.example.debug are builds of one app.
static bool extends(vv_text name, const char *package) {
  return vv_text_consume(&name, package) && (!name.size || *name.data == '.' || *name.data == ':');
}

static bool has_process(const vv_summary *summary, vv_string process) {
  for (vv_method_cursor at = {.methods = &summary->methods}; vv_next_method(&at);) {
    if (at.method.process == process) return true;
  }
  return false;
}

// Builds of a program often have different file names, so only packages tell apps apart.
static void screen_app(vv_comparer *self, vv_summary *summary) {
  if (summary->app == self->app) return;
  const char *wanted = vv_compared_name(self, self->app), *found = summary->run.process;
  bool has_startup = summary->startup_ns != VV_NOT_KNOWN;
  if (!has_startup && has_process(summary, self->app)) return;
  if (!self->options.processes[summary->side] && is_package(wanted) && is_package(found) &&
      !extends(vv_text_of(found), wanted) && !extends(vv_text_of(wanted), found)) {
    vv_say(&self->text, "it shows {name}, not {name}.", found, wanted);
    vv_leave_out(self, summary, "wrong_app");
    return;
  }
  summary->methods.renamed_process = summary->open_calls.renamed_process = summary->app;
  summary->methods.new_name = summary->open_calls.new_name = self->app;
}

// By name: whether at least half of the base runs have it. Returns how many names do.
static size_t find_usual_names(vv_comparer *self, bool *is_usual) {
  struct {
    const vv_summary *last;
    size_t runs;
  } *seen;
  VV_NEW(self, seen, self->strings.count);
  size_t runs = 0, usual = 0;
  VV_EACH (summary, &self->summaries) {
    if (summary->side != VV_BASE || summary->run.left_out) continue;
    runs++;
    for (vv_method_cursor at = {.methods = &summary->methods}; vv_next_method(&at);) {
      seen[at.method.name].runs += seen[at.method.name].last != summary;
      seen[at.method.name].last = summary;
    }
  }
  for (vv_string name = 0; runs && name < self->strings.count; name++) {
    usual += is_usual[name] = 2 * seen[name].runs >= runs;
  }
  return usual;
}

static void screen_methods(vv_comparer *self) {
  bool *is_usual, has_base = false;
  VV_NEW(self, is_usual, self->strings.count);
  size_t usual = find_usual_names(self, is_usual);
  VV_EACH (summary, &self->summaries)
    has_base |= summary->side == VV_BASE && !summary->run.left_out;
  VV_EACH (summary, &self->summaries) {
    if (!has_base || summary->run.left_out || summary->startup_ns != VV_NOT_KNOWN) continue;
    size_t shared = 0;
    double time = 0, shared_time = 0;
    for (vv_method_cursor at = {.methods = &summary->methods}; vv_next_method(&at);) {
      shared += is_usual[at.method.name];
      time += (double)at.method.values[VV_MEASURE_SELF];
      if (is_usual[at.method.name]) shared_time += (double)at.method.values[VV_MEASURE_SELF];
    }
    if (shared && (2 * shared >= VV_MIN(usual, summary->methods.count) || 2 * shared_time > time)) {
      continue;
    }
    vv_say(&self->text, "it shares {count} of its {count} method{s} with the usual base run.",
           (int64_t)shared, (int64_t)summary->methods.count);
    vv_leave_out(self, summary, "wrong_app");
  }
}

void vv_screen_runs(vv_comparer *self) {
  screen_damage(self);
  self->app = commonest_app(self);
  self->result.process = vv_compared_name(self, self->app);
  VV_EACH (summary, &self->summaries) {
    if (!summary->run.left_out) screen_app(self, summary);
  }
  screen_methods(self);
}
