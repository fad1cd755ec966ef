#include "analysis/process_names.h"

#include <ctype.h>

#include "analysis/analyzer.h"
#include "analysis/packages.h"
#include "analysis/wording.h"

enum { SUGGESTIONS = 5, COMPARED_BYTES = 100 };

typedef struct {
  const char *name;
  size_t distance;
} suggestion;

// The fewest edits that turn `wanted` into some part of `name`, whatever the case.
static size_t distance_within(vv_text wanted, vv_text name) {
  size_t edits[COMPARED_BYTES + 1], size = VV_MIN(wanted.size, COMPARED_BYTES), best = size;
  for (size_t i = 0; i <= size; i++) edits[i] = i;
  for (size_t at = 0; at < VV_MIN(name.size, COMPARED_BYTES); at++) {
    size_t diagonal = 0;
    for (size_t i = 1; i <= size; i++) {
      bool differs = tolower((uint8_t)wanted.data[i - 1]) != tolower((uint8_t)name.data[at]);
      size_t least = VV_MIN(VV_MIN(edits[i], edits[i - 1]) + 1, diagonal + differs);
      diagonal = edits[i];
      edits[i] = least;
    }
    best = VV_MIN(best, edits[size]);
  }
  return best;
}

static bool is_nearer(suggestion a, suggestion b) {
  if (!b.name || a.distance != b.distance) return !b.name || a.distance < b.distance;
  size_t a_size = strlen(a.name), b_size = strlen(b.name);
  return a_size != b_size ? a_size < b_size : vv_compare_names(a.name, b.name) < 0;
}

static void suggest(suggestion *nearest, vv_text wanted, vv_text name) {
  if (!name.size) return;
  suggestion next = {name.data, distance_within(wanted, name)};
  for (size_t i = 0; i < SUGGESTIONS && next.name && next.name != nearest[i].name; i++) {
    if (!is_nearer(next, nearest[i])) continue;
    suggestion displaced = nearest[i];
    nearest[i] = next;
    next = displaced;
  }
}

bool vv_runs_program(const vv_trace *trace, uint32_t upid, vv_text program) {
  vv_text name = vv_trace_text(trace, trace->processes.items[upid].name);
  const char *slash = name.size ? memrchr(name.data, '/', name.size) : NULL;
  return slash && program.size &&
         vv_text_equal(vv_text_between(slash + 1, vv_text_end(name)), program);
}

// By name: the one process with tracks that has it, or SEVERAL.
enum { SEVERAL = 0 };

static void find_namesakes(vv_trace *trace, void *derived) {
  for (uint32_t track = 0; track < trace->tracks.count; track++) {
    uint32_t upid = vv_track_upid(trace, track);
    if (upid == VV_NONE || trace->tracks.items[track].is_counter) continue;
    uint32_t *owner = vv_map_at(derived, vv_process_full_name(trace, upid));
    *owner = *owner == VV_NONE || *owner == upid ? upid : SEVERAL;
  }
}

static void release_namesakes(void *derived) { vv_map_free(derived); }

bool vv_has_namesakes(vv_trace *trace, const char *pooled_name) {
  static const vv_derivation NAMESAKES = {sizeof(vv_map), find_namesakes, release_namesakes};
  return pooled_name &&
         vv_map_get(vv_trace_derive(trace, &NAMESAKES),
                    vv_strings_find(&trace->strings, vv_pooled_text(pooled_name))) == SEVERAL;
}

bool vv_fail_for_unknown_process(const vv_trace *trace, vv_text wanted, vv_error *error) {
  vv_buffer text = {0};
  suggestion nearest[SUGGESTIONS] = {0};
  for (uint32_t upid = 1; upid < trace->processes.count; upid++) {
    suggest(nearest, wanted, vv_trace_text(trace, vv_process_full_name(trace, upid)));
  }
  vv_say(&text, "no process '");
  vv_append_shortened(&text, wanted, VV_NAME_WIDTH);
  vv_say(&text, nearest->name ? "' in the trace; the nearest are "
                              : "' in the trace, which names none; give a pid");
  for (size_t i = 0; i < SUGGESTIONS && nearest[i].name; i++) {
    vv_say(&text, i ? ", {name}" : "{name}", nearest[i].name);
  }
  vv_fail(error, "%s", vv_buffer_string(&text));
  vv_vec_free(&text);
  return false;
}
