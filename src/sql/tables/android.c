#include "analysis/binder.h"
#include "analysis/contention.h"
#include "analysis/packages.h"
#include "analysis/startup_reasons.h"
#include "analysis/startups.h"
#include "sql/tables/tables.h"

static bool startup_end(const vv_column *column, uint32_t row, int64_t *key) {
  const vv_startup *startup = vv_cell(column->cells, row);
  *key = startup->ts + startup->dur;
  return true;
}

static void startups(vv_table *table) {
  const vv_startups *all = vv_trace_startups(table->trace);
  const vv_startup *rows = all->rows.items;
  vv_table_set_rows(table, all->rows.count);
  vv_table_add(table, "startup_id", VV_INT64S(VV_FIELD(rows, id)));
  vv_table_add(table, "ts", VV_INT64S(VV_FIELD(rows, ts)));
  vv_table_add(table, "ts_end", vv_computed_from(VV_ARRAY(rows), startup_end));
  vv_table_add(table, "dur", VV_INT64S(VV_FIELD(rows, dur)));
  vv_table_add(table, "dur_without_trampoline", VV_INT64S(VV_FIELD(rows, dur_without_trampoline)));
  vv_table_add(table, "package", VV_STRINGS(VV_FIELD(rows, package)));
  vv_table_add(table, "startup_type", VV_STRINGS(VV_FIELD(rows, type)));
}

static void startup_processes(vv_table *table) {
  const vv_startups *all = vv_trace_startups(table->trace);
  const vv_startup_process *rows = all->processes.items;
  vv_table_set_rows(table, all->processes.count);
  vv_table_borrow(table, VV_IDS(VV_FIELD(rows, startup)), "android_startups", "startup_id");
  vv_table_borrow(table, VV_IDS(VV_FIELD(rows, upid)), "process", "upid, pid");
  vv_table_add(table, "startup_type", VV_STRINGS(VV_FIELD(rows, type)));
}

static void startup_breakdown(vv_table *table) {
  const vv_startup_reasons *all = vv_trace_startup_reasons(table->trace);
  const vv_startup_reason *rows = all->items;
  vv_table_set_rows(table, all->count);
  vv_table_borrow(table, VV_IDS(VV_FIELD(rows, startup)), "android_startups", "startup_id");
  vv_table_add(table, "slice_id", VV_IDS(VV_FIELD(rows, slice)));
  vv_table_add(table, "thread_state_id", VV_IDS(VV_FIELD(rows, state)));
  vv_table_add(table, "ts", VV_INT64S(VV_FIELD(rows, ts)));
  vv_table_add(table, "dur", VV_INT64S(VV_FIELD(rows, dur)));
  vv_table_add(table, "reason", VV_STRINGS(VV_FIELD(rows, reason)));
}

static bool unless_negative(const vv_column *column, uint32_t row, int64_t *key) {
  return (*key = (int64_t)vv_load64(vv_cell(column->cells, row))) >= 0;
}

static void monitor_contention(vv_table *table) {
  const vv_contentions *all = vv_trace_contentions(table->trace);
  const vv_contention *rows = all->rows.items;
  vv_column slice = VV_IDS(VV_FIELD(rows, slice)), owner = VV_IDS(VV_FIELD(rows, blocking_utid));
  vv_table_set_rows(table, all->rows.count);
  vv_table_add(table, "blocking_method", VV_STRINGS(VV_FIELD(rows, blocking_method)));
  vv_table_add(table, "blocked_method", VV_STRINGS(VV_FIELD(rows, blocked_method)));
  vv_table_add(table, "short_blocking_method", VV_STRINGS(VV_FIELD(rows, short_blocking_method)));
  vv_table_add(table, "short_blocked_method", VV_STRINGS(VV_FIELD(rows, short_blocked_method)));
  vv_table_add(table, "blocking_src", VV_STRINGS(VV_FIELD(rows, blocking_src)));
  vv_table_add(table, "blocked_src", VV_STRINGS(VV_FIELD(rows, blocked_src)));
  vv_table_add(table, "waiter_count",
               vv_computed_from(VV_FIELD(rows, waiter_count), unless_negative));
  vv_table_borrow(table, slice, "_slice", "utid blocked_utid, thread_name blocked_thread_name");
  vv_table_add(table, "blocking_utid", owner);
  vv_table_add(table, "blocking_thread_name", VV_STRINGS(VV_FIELD(rows, blocking_thread_name)));
  vv_table_add(table, "blocking_tid",
               vv_computed_from(VV_FIELD(rows, blocking_tid), unless_negative));
  vv_table_borrow(table, slice, "_slice",
                  "upid, process_name, id, ts, dur, dur monotonic_dur, track_id, "
                  "is_main_thread is_blocked_thread_main, tid blocked_thread_tid");
  vv_table_borrow(table, owner, "thread",
                  "is_main_thread is_blocking_thread_main, tid blocking_thread_tid");
  vv_table_borrow(table, VV_IDS(VV_FIELD(rows, binder_reply)), "_slice",
                  "id binder_reply_id, ts binder_reply_ts, tid binder_reply_tid");
  vv_table_borrow(table, slice, "_slice", "pid");
  vv_table_add(table, "lock_name", VV_STRINGS(VV_FIELD(rows, lock_name)));
}

static bool oom_score(const vv_column *column, uint32_t row, int64_t *key) {
  return (*key = (int32_t)vv_load32(vv_cell(column->cells, row))) != VV_NO_OOM_SCORE;
}

static void process_package(vv_table *table) {
  const uint32_t *packages = vv_process_packages(table->trace);
  vv_table_set_rows(table, table->trace->processes.count);
  vv_table_borrow(table, VV_IDS(VV_ARRAY(packages)), "package_list",
                  "package_name, version_code, debuggable");
  vv_string *names = VV_TABLE_ALLOC(table, vv_string, table->row_limit);
  for (uint32_t upid = 0; upid < table->row_limit; upid++) {
    names[upid] = vv_process_full_name(table->trace, upid);
  }
  vv_table_add(table, "upid", VV_ROW_NUMBER);
  vv_table_add(table, "full_name", VV_STRINGS(VV_ARRAY(names)));
}

static void borrow_package(vv_table *table, const char *upid, const char *names) {
  vv_table_borrow(table, *vv_table_column(table, upid), "_process_package", names);
}

static void binder_txns(vv_table *table) {
  const vv_binder_txns *all = vv_trace_binder_txns(table->trace);
  const vv_binder_txn *rows = all->rows.items;
  vv_column client = VV_IDS(VV_FIELD(rows, client_slice));
  vv_column server = VV_IDS(VV_FIELD(rows, server_slice));
  vv_column aidl = VV_IDS(VV_FIELD(rows, aidl_slice));
  vv_table_set_rows(table, all->rows.count);
  vv_table_add(table, "interface", VV_STRINGS(VV_FIELD(rows, interface)));
  vv_table_add(table, "method_name", VV_STRINGS(VV_FIELD(rows, method_name)));
  vv_table_borrow(table, aidl, "slice", "name aidl_name, ts aidl_ts, dur aidl_dur");
  vv_table_borrow(table, client, "_slice",
                  "id binder_txn_id, process_name client_process, thread_name client_thread, "
                  "upid client_upid, utid client_utid, tid client_tid, pid client_pid, "
                  "is_main_thread, ts client_ts, dur client_dur");
  vv_table_borrow(table, server, "_slice",
                  "id binder_reply_id, process_name server_process, thread_name server_thread, "
                  "upid server_upid, utid server_utid, tid server_tid, pid server_pid, "
                  "ts server_ts, dur server_dur");
  vv_table_add(table, "client_oom_score",
               vv_computed_from(VV_FIELD(rows, client_oom_score), oom_score));
  vv_table_add(table, "server_oom_score",
               vv_computed_from(VV_FIELD(rows, server_oom_score), oom_score));
  vv_table_add(table, "is_sync", VV_INTEGERS(BOOL, VV_FIELD(rows, is_sync)));
  vv_table_borrow(table, client, "slice", "dur client_monotonic_dur");
  vv_table_borrow(table, server, "slice", "dur server_monotonic_dur");
  borrow_package(table, "client_upid", "version_code client_package_version_code");
  borrow_package(table, "server_upid", "version_code server_package_version_code");
  borrow_package(table, "client_upid", "debuggable is_client_package_debuggable");
  borrow_package(table, "server_upid", "debuggable is_server_package_debuggable");
}

const vv_table_kind VV_ANDROID_TABLES[] = {
    {"android_startups", startups, true},
    {"android_startup_processes", startup_processes, true},
    {"android_startup_opinionated_breakdown", startup_breakdown, true},
    {"android_monitor_contention", monitor_contention, true},
    {"_process_package", process_package, true},
    {"android_binder_txns", binder_txns, true},
    {0},
};
