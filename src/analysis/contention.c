#include "analysis/contention.h"

#include "analysis/groups.h"
#include "analysis/markers.h"
#include "base/keyset.h"

typedef struct {
  vv_contentions table;  // first, as it is what callers see
  vv_trace *trace;
  const vv_markers *markers;
  vv_keyset thread_keys;  // of upid and tid
  VV_VEC(uint32_t) utids;
  vv_map parsed_rows;  // by name
  VV_VEC(vv_contention) parsed;
  VV_VEC(uint32_t) replies;  // by track: one more than the latest binder reply
  vv_map outer_replies;      // by binder reply: the one before it that had not ended
} builder;

// Like vv_text_split, with a separator of several characters.
static vv_text split_at(vv_text *rest, const char *separator) {
  vv_text whole = *rest;
  const char *found = whole.size ? vv_text_find(whole, separator) : NULL;
  *rest = found ? vv_text_between(found + strlen(separator), vv_text_end(whole)) : (vv_text){0};
  return found ? vv_text_between(whole.data, found) : whole;
}

static int64_t leading_number(vv_text text) {
  int64_t number;
  return vv_text_consume_int(&text, &number) ? number : -1;
}

// "void a.B.c(int)(B.java:12)"
static void parse_method(vv_strings *strings, vv_text text, vv_string *method,
                         vv_string *short_method, vv_string *source) {
  vv_text rest = text, words = vv_text_split(&rest, '(');
  if (!rest.data) return;
  vv_text parameters = vv_text_split(&rest, '(');
  *method = vv_strings_intern(strings, vv_text_between(text.data, vv_text_end(parameters)));
  *source = vv_strings_intern(strings, vv_text_split(&rest, ')'));
  vv_text_split(&words, ' ');
  *short_method = vv_strings_intern(strings, vv_text_split(&words, ' '));
}

vv_contention vv_contention_parse(vv_strings *strings, vv_text name) {
  vv_contention row = {.blocking_tid = -1};
  vv_text blocked = name, waiters = split_at(&blocked, "blocking from ");
  vv_text blocking = split_at(&waiters, " waiters=");
  split_at(&blocking, "with owner ");
  vv_text owner = split_at(&blocking, ") at ");
  // The thread's name may have brackets of its own.
  const char *bracket = owner.size ? memrchr(owner.data, '(', owner.size) : NULL;
  if (bracket && bracket > owner.data && bracket[-1] == ' ') {
    row.blocking_tid = leading_number(vv_text_between(bracket + 1, vv_text_end(owner)));
    owner = vv_text_between(owner.data, bracket - 1);
  }
  row.blocking_thread_name = vv_strings_intern(strings, owner);
  row.waiter_count = leading_number(waiters);
  parse_method(strings, blocking, &row.blocking_method, &row.short_blocking_method,
               &row.blocking_src);
  parse_method(strings, blocked, &row.blocked_method, &row.short_blocked_method, &row.blocked_src);
  return row;
}

static vv_contention parsed_name(builder *self, vv_string name) {
  uint32_t *row = vv_map_at(&self->parsed_rows, name);
  if (*row == VV_NONE) {
    *row = (uint32_t)self->parsed.count;
    vv_vec_push(&self->parsed,
                vv_contention_parse(&self->trace->strings, vv_trace_text(self->trace, name)));
  }
  return self->parsed.items[*row];
}

static void index_threads(builder *self) {
  for (uint32_t utid = 0; utid < self->trace->threads.count; utid++) {
    const vv_thread *thread = &self->trace->threads.items[utid];
    if (thread->upid == VV_NONE) continue;
    uint32_t key = vv_keyset_add(&self->thread_keys, (vv_key){thread->upid, thread->tid, 0});
    if (key == self->utids.count) vv_vec_push(&self->utids, utid);
  }
}

static uint32_t find_thread(const builder *self, uint32_t upid, int64_t tid) {
  uint32_t key = vv_keyset_find(&self->thread_keys, (vv_key){upid, tid, 0});
  return key == VV_NONE ? VV_NONE : self->utids.items[key];
}

// Some services put NAME_lock_acquire before the wait and NAME_lock_held after it.
static vv_string lock_name(builder *self, uint32_t before, uint32_t after) {
  if (before == VV_NONE || after == VV_NONE) return 0;
  vv_text acquire = vv_slice_name(self->trace, before), held = vv_slice_name(self->trace, after);
  if (!vv_text_ends(acquire, "_lock_acquire") || !vv_text_ends(held, "_lock_held")) return 0;
  acquire.size -= strlen("_lock_acquire");
  held.size -= strlen("_lock_held");
  return vv_text_equal(acquire, held) ? vv_strings_intern(&self->trace->strings, held) : 0;
}

// Follows the chain of earlier replies on the track back to one that is open at the slice.
static uint32_t enclosing_reply(builder *self, uint32_t slice) {
  const vv_slices *slices = &self->trace->slices;
  uint32_t *latest = vv_vec_ensure(&self->replies, slices->track[slice]);
  uint32_t reply = *latest - 1;
  while (reply != VV_NONE && (slices->depth[reply] >= slices->depth[slice] ||
                              (slices->dur[reply] != VV_UNFINISHED &&
                               slices->ts[reply] + slices->dur[reply] < slices->ts[slice]))) {
    reply = vv_map_get(&self->outer_replies, reply);
  }
  *latest = reply + 1;
  return reply;
}

static uint32_t neighbour(vv_rows rows, size_t at) {
  return at < rows.count ? rows.items[at] : VV_NONE;
}

static void add_contention(builder *self, uint32_t slice) {
  vv_trace *trace = self->trace;
  const vv_slices *slices = &trace->slices;
  vv_rows track = vv_group(vv_slices_by_track(trace), slices->track[slice]);
  const uint32_t *place = VV_FIND_BY_SLICE(&track, slice);
  size_t at = (size_t)(place - track.items);
  uint32_t next = neighbour(track, at + 1), upid = vv_slice_upid(trace, slice);

  vv_contention row = parsed_name(self, slices->name[slice]);
  row.slice = slice;
  row.blocked_utid = vv_slice_utid(trace, slice);
  row.owner_utid = row.blocking_utid = find_thread(self, upid, row.blocking_tid);
  row.binder_reply = enclosing_reply(self, slice);

  bool usual_children = next == VV_NONE || slices->parent[next] != slice;
  if (!usual_children && vv_slice_mark(trace, self->markers, next) == VV_MARK_LOCK_CONTENTION) {
    vv_text tid = vv_slice_name(trace, next);
    split_at(&tid, "owner tid: ");
    uint32_t owner = find_thread(self, upid, leading_number(tid)), child = next;
    if (owner != VV_NONE) row.owner_utid = owner;
    next = neighbour(track, at + 2);
    usual_children = next == VV_NONE || slices->parent[next] != child;
  }
  row.lock_name = lock_name(self, neighbour(track, at - 1), next);

  if (usual_children && slices->dur[slice] != VV_UNFINISHED && row.short_blocking_method &&
      row.short_blocked_method) {
    vv_vec_push(&self->table.rows, row);
  } else {
    vv_vec_push(&self->table.others, row);
  }
}

static void build(vv_trace *trace, void *derived) {
  builder *self = derived;
  self->trace = trace;
  self->markers = vv_trace_markers(trace);
  if (!self->markers->counts[VV_MARK_MONITOR_CONTENTION]) return;
  index_threads(self);
  VV_EACH (slice, &self->markers->slices) {
    vv_mark mark = vv_slice_mark(trace, self->markers, *slice);
    if (mark == VV_MARK_BINDER_REPLY) {
      uint32_t outer = enclosing_reply(self, *slice);
      if (outer != VV_NONE) vv_map_put(&self->outer_replies, *slice, outer);
      self->replies.items[trace->slices.track[*slice]] = *slice + 1;
    } else if (mark == VV_MARK_MONITOR_CONTENTION && vv_slice_utid(trace, *slice) != VV_NONE) {
      add_contention(self, *slice);
    }
  }
}

static void release(void *derived) {
  builder *self = derived;
  vv_vec_free(&self->table.rows);
  vv_vec_free(&self->table.others);
  vv_keyset_free(&self->thread_keys);
  vv_vec_free(&self->utids);
  vv_map_free(&self->parsed_rows);
  vv_vec_free(&self->parsed);
  vv_vec_free(&self->replies);
  vv_map_free(&self->outer_replies);
}

const vv_contentions *vv_trace_contentions(vv_trace *trace) {
  static const vv_derivation CONTENTIONS = {sizeof(builder), build, release};
  return vv_trace_derive(trace, &CONTENTIONS);
}

const vv_contention *vv_contention_of(const vv_contentions *contentions, uint32_t slice) {
  const vv_contention *row = VV_FIND_BY_SLICE(&contentions->rows, slice);
  return row ? row : VV_FIND_BY_SLICE(&contentions->others, slice);
}
