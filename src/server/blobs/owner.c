#include "server/blobs/owner.h"

static const char MARKER[] = "00-vivace-database";
enum { MARKERS_SHELF = 0x00 };

// A listing tells a blob that is absent from a store that fails, which a get does not.
bool vv_blobs_claim(vv_blobs *blobs, const char *database_id, vv_error *error) {
  vv_buffer names = {0};
  bool is_listed = blobs->list(blobs, MARKERS_SHELF, &names, error), is_owned = false;
  VV_EACH_NAME (name, &names) is_owned |= !strcmp(name, MARKER);
  vv_vec_free(&names);
  return is_listed && (is_owned ? vv_blobs_check_owner(blobs, database_id, error)
                                : blobs->put(blobs, MARKER, vv_text_of(database_id), error));
}

bool vv_blobs_check_owner(vv_blobs *blobs, const char *database_id, vv_error *error) {
  vv_buffer owner = {0};
  bool is_own = blobs->get(blobs, MARKER, &owner, error) &&
                (vv_text_is(vv_buffer_text(&owner), database_id) ||
                 vv_fail(error,
                         "the store has the packages of another database; restore that one, give "
                         "its --database, or empty the store"));
  vv_vec_free(&owner);
  return is_own;
}
