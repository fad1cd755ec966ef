#include "server/index/index.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "base/system.h"

enum { CHANGES_IN_A_BATCH = 5000, FOLLOW_SECONDS = 2 };

// The columns of the statement new_incidents.
enum { PACKAGE, RECEIVED, IS_STRONG, DURATION, METRICS, FIRST_LABEL };

typedef struct {
  int64_t changes, kept_from_ms;
} progress;

typedef struct followed_fleet {
  struct followed_fleet *next;
  pthread_rwlock_t lock;  // guards the two below
  vv_fleet fleet;
  progress reached;
  char app[];
} followed_fleet;

struct vv_index {
  const vv_server *server;
  pthread_mutex_t lock;  // guards the list, to which fleets are only ever added
  followed_fleet *fleets;
  pthread_t follower;
  sem_t closing;
  atomic_bool is_closing;
};

typedef struct {
  vv_index *index;
  vv_db *db;
  followed_fleet *followed;
  vv_fleet_reader reader;
  vv_arena rows;
} visit;

static followed_fleet *fleet_of(vv_index *index, const char *app) {
  pthread_mutex_lock(&index->lock);
  followed_fleet *followed = index->fleets;
  while (followed && strcmp(followed->app, app) != 0) followed = followed->next;
  if (!followed && (followed = calloc(1, sizeof *followed + strlen(app) + 1))) {
    followed->next = index->fleets;
    followed->lock = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    strcpy(followed->app, app);
    index->fleets = followed;
  }
  pthread_mutex_unlock(&index->lock);
  if (!followed) vv_out_of_memory();
  return followed;
}

static void add_incident(vv_fleet *fleet, const vv_db_value *row) {
  vv_text labels[VV_LABEL_COUNT];
  for (vv_label label = 0; label < VV_LABEL_COUNT; label++) {
    labels[label] = row[FIRST_LABEL + label].text;
  }
  const vv_incident incident = {row[PACKAGE].integer, row[RECEIVED].integer,
                                .standing = row[IS_STRONG].integer ? VV_STRONG : VV_WEAK};
  size_t index = vv_fleet_add(fleet, incident, labels);
  if (!row[DURATION].is_null) {
    vv_fleet_measure(fleet, index, vv_text_of(VV_DURATION_METRIC), (double)row[DURATION].integer);
  }
  for (vv_text rest = row[METRICS].text; rest.size;) {
    vv_text number = vv_text_split(&rest, ' '), name = vv_text_split(&number, '=');
    double value;
    if (vv_text_to_real(number, &value)) vv_fleet_measure(fleet, index, name, value);
  }
}

static bool apply_changes(visit *self, int64_t until, vv_error *error) {
  followed_fleet *followed = self->followed;
  const vv_db_args range = VV_DB_ARGS(vv_db_string(followed->app),
                                      vv_db_int(followed->reached.changes), vv_db_int(until));
  vv_arena_free(&self->rows);
  const vv_db_rows *added = vv_db_run_into(self->db, &self->rows, "new_incidents", range, error);
  const vv_db_rows *erased =
      added ? vv_db_run_into(self->db, &self->rows, "new_erasures", range, error) : NULL;
  if (!erased) return false;
  for (size_t i = 0; i < added->count; i++) {
    const vv_db_value *row = vv_db_row(added, i);
    if (row[RECEIVED].integer >= followed->reached.kept_from_ms)
      add_incident(&followed->fleet, row);
  }
  for (size_t i = 0; i < erased->count; i++) {
    vv_fleet_erase(&followed->fleet, vv_db_row(erased, i)->integer);
  }
  followed->reached.changes = until;
  return true;
}

static void forget(followed_fleet *followed) {
  vv_fleet_free(&followed->fleet);
  followed->reached = (progress){0};
}

// Leaves the changes at -1 if the database knows no such app.
static bool find_progress(vv_db *db, const char *app, progress *found, vv_error *error) {
  const vv_db_rows *rows = vv_db_run(db, "find_fleet", VV_DB_ARGS(vv_db_string(app)), error);
  *found = rows && rows->count ? (progress){rows->cells[0].integer, rows->cells[1].integer}
                               : (progress){.changes = -1};
  return rows;
}

// It looks at the database again, as another thread may have had the lock for long.
static bool catch_up(void *context, vv_error *error) {
  visit *self = context;
  followed_fleet *followed = self->followed;
  progress goal;
  if (!find_progress(self->db, followed->app, &goal, error)) return false;
  if (goal.changes < followed->reached.changes) forget(followed);  // a backup was restored
  if (goal.kept_from_ms != followed->reached.kept_from_ms) {
    vv_fleet_expire(&followed->fleet, followed->reached.kept_from_ms = goal.kept_from_ms);
  }
  while (followed->reached.changes < goal.changes) {
    if (self->index->is_closing) return vv_fail(error, "the server is stopping");
    int64_t until = VV_MIN(followed->reached.changes + CHANGES_IN_A_BATCH, goal.changes);
    if (!apply_changes(self, until, error)) return false;
  }
  vv_fleet_tidy(&followed->fleet);
  return true;
}

static bool bring_up_to(visit *self, progress goal, vv_error *error) {
  followed_fleet *followed = self->followed;
  pthread_rwlock_rdlock(&followed->lock);
  bool is_there = followed->reached.changes == goal.changes &&
                  followed->reached.kept_from_ms == goal.kept_from_ms;
  pthread_rwlock_unlock(&followed->lock);
  if (is_there) return true;
  pthread_rwlock_wrlock(&followed->lock);
  is_there = vv_guard(catch_up, self, error);
  if (!is_there && !strcmp(error->message, VV_OUT_OF_MEMORY)) forget(followed);
  pthread_rwlock_unlock(&followed->lock);
  vv_arena_free(&self->rows);
  return is_there;
}

static bool call_reader(void *context, vv_error *error) {
  const visit *self = context;
  return !self->reader.read ||
         self->reader.read(&self->followed->fleet, self->reader.context, error);
}

bool vv_index_read(vv_index *index, vv_db *db, const char *app, vv_fleet_reader reader,
                   vv_error *error) {
  progress goal = {.changes = -1};
  if (app && !find_progress(db, app, &goal, error)) return false;
  if (goal.changes < 0) return !reader.read || reader.read(&(vv_fleet){0}, reader.context, error);
  visit self = {index, db, fleet_of(index, app), .reader = reader};
  if (!bring_up_to(&self, goal, error)) return false;
  pthread_rwlock_rdlock(&self.followed->lock);
  bool is_read = vv_guard(call_reader, &self, error);
  pthread_rwlock_unlock(&self.followed->lock);
  return is_read;
}

static bool follow_all(void *context, vv_error *error) {
  const visit *self = context;
  const vv_db_rows *apps = vv_db_run(self->db, "list_fleets", VV_DB_NO_ARGS, error);
  for (size_t i = 0; apps && i < apps->count; i++) {
    const char *app = vv_db_row(apps, i)->text.data;
    if (!vv_index_read(self->index, self->db, app, (vv_fleet_reader){0}, error)) return false;
  }
  return apps;
}

// A failure is left for the next question to meet and report.
static void *follow(void *context) {
  vv_index *index = context;
  struct timespec next;
  do {
    visit self = {index, .db = vv_db_take(index->server->pool)};
    vv_guard(follow_all, &self, &(vv_error){0});
    vv_db_give_back(self.db);
    next = vv_timespec_of(vv_awake_time() + FOLLOW_SECONDS * VV_NS_PER_SECOND);
  } while (sem_clockwait(&index->closing, CLOCK_MONOTONIC, &next));
  return NULL;
}

vv_index *vv_index_open(const vv_server *server, vv_error *error) {
  vv_index *index = malloc(sizeof *index);
  if (index) *index = (vv_index){server, .lock = PTHREAD_MUTEX_INITIALIZER};
  if (index && !sem_init(&index->closing, 0, 0) &&
      !(errno = pthread_create(&index->follower, NULL, follow, index))) {
    return index;
  }
  vv_fail(error, "cannot start the index: %s", strerror(errno));
  free(index);
  return NULL;
}

void vv_index_close(vv_index *index) {
  if (!index) return;
  index->is_closing = true;
  sem_post(&index->closing);
  pthread_join(index->follower, NULL);
  for (followed_fleet *followed = index->fleets, *next; followed; followed = next) {
    next = followed->next;
    vv_fleet_free(&followed->fleet);
    free(followed);
  }
  free(index);
}
