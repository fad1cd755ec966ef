// Stands in for index/.
#include "server/packages/hooks.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
bool vv_index_judge_inputs(vv_db *db, const char *app, vv_text inputs[2], vv_error *error) {
  return inputs[0] = inputs[1] = vv_text_of(""), true;
}
bool vv_index_store(vv_db *db, const vv_stored_package *package, vv_text verdict, vv_error *error) {
  return true;
}
bool vv_index_remove(vv_db *db, const vv_stored_package *package, vv_error *error) { return true; }
bool vv_index_expire(vv_db *db, int64_t before_ms, vv_error *error) { return true; }
