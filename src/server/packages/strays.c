#include "server/packages/strays.h"

#include "field/seal.h"
#include "server/blobs/owner.h"
#include "server/packages/loose_blobs.h"

enum { NAMES_IN_A_QUERY = 1000 };

typedef struct {
  const vv_server *server;
  vv_db *db;
  vv_buffer names, batch, content;
  int64_t kept_ms;
  size_t found;
} search;

// A blob leaves the store before the database forgets it, so one that is still there after it was
// found unknown is a stray. A bucket may also hold what is not ours.
static bool is_stored_package(search *self, const char *name) {
  vv_blobs *blobs = self->server->blobs;
  self->content.count = 0;
  return blobs->get(blobs, name, &self->content, &(vv_error){0}) &&
         vv_text_starts(vv_buffer_text(&self->content), VV_SEAL_MAGIC);
}

static bool check_batch(search *self, vv_error *error) {
  if (!self->batch.count) return true;
  const vv_text names = vv_text_skip(vv_buffer_text(&self->batch), strlen(","));
  const vv_db_rows *unknown =
      vv_db_run(self->db, "unknown_blobs", VV_DB_ARGS(vv_db_text(names)), error);
  self->batch.count = 0;
  for (size_t i = 0; unknown && i < unknown->count; i++) {
    const char *name = unknown->cells[i].text.data;
    if (!is_stored_package(self, name)) continue;
    if (!vv_blob_let_loose(self->db, name, self->kept_ms, error)) return false;
    self->found++;
  }
  return unknown;
}

static bool search_next_shelf(void *context, vv_error *error) {
  search *self = context;
  vv_blobs *blobs = self->server->blobs;
  const vv_db_rows *shelf =
      vv_db_run(self->db, "next_shelf", VV_DB_ARGS(vv_db_int(VV_SHELF_COUNT)), error);
  if (!shelf || !vv_blobs_check_owner(blobs, self->server->database_id.text, error) ||
      !blobs->list(blobs, (uint8_t)shelf->cells->integer, &self->names, error)) {
    return false;
  }
  VV_EACH_NAME (name, &self->names) {
    if (vv_is_id(name)) vv_buffer_printf(&self->batch, ",%s", name);
    bool is_full = self->batch.count >= NAMES_IN_A_QUERY * sizeof(vv_id);
    if (is_full && !check_batch(self, error)) return false;
  }
  return check_batch(self, error);
}

// A stray may be a package of a newer backup, or of the live database of which this one is a copy.
// So it stays until its trace would have expired there too.
bool vv_find_strays(const vv_server *server, vv_db *db, vv_error *error) {
  const vv_db_rows *ttls = vv_db_run(db, "ttls", VV_DB_NO_ARGS, error);
  if (!ttls) return false;
  search self = {server, db, .kept_ms = ttls->cells[VV_TTL_TRACE].integer};
  bool is_searched = vv_guard(search_next_shelf, &self, error);
  if (self.found) {
    server->warn("the database does not know %zu packages in the store; they go in %g days",
                 self.found, (double)self.kept_ms / VV_MS_PER_DAY);
  }
  vv_vec_free(&self.names);
  vv_vec_free(&self.batch);
  vv_vec_free(&self.content);
  return is_searched;
}
