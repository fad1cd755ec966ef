#include "sql/runs.h"

static bool is_plain(vv_runs *runs) {
  if (!runs->is_plain) {
    bool is_found = vv_find_plain_loop(runs->statement, &runs->loop);
    runs->is_plain = is_found && runs->loop.limit == UINT64_MAX ? VV_YES : VV_NO;
  }
  return runs->is_plain == VV_YES;
}

int vv_runs_step(vv_runs *runs) {
  runs->catalog->latest_cursor = NULL;
  int status = sqlite3_step(runs->statement);
  vv_cursor *cursor = runs->catalog->latest_cursor;
  bool has_run = status == SQLITE_ROW && cursor && vv_span_count(cursor->scan.rest) &&
                 is_plain(runs) && vv_plain_loop_columns(&runs->loop, cursor, runs->columns);
  runs->scan = has_run ? &cursor->scan : NULL;
  return status;
}
