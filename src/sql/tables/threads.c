#include "sql/tables/tables.h"

enum { UIDS_PER_ANDROID_USER = 100000 };

static bool app_id(const vv_column *column, uint32_t row, int64_t *key) {
  uint32_t uid = column->trace->processes.items[row].uid;
  *key = uid % UIDS_PER_ANDROID_USER;
  return uid != VV_NONE;
}

static bool user_id(const vv_column *column, uint32_t row, int64_t *key) {
  uint32_t uid = column->trace->processes.items[row].uid;
  *key = uid / UIDS_PER_ANDROID_USER;
  return uid != VV_NONE;
}

static void process(vv_table *table) {
  const vv_process *rows = table->trace->processes.items;
  vv_table_set_rows(table, table->trace->processes.count);
  vv_table_add(table, "upid", VV_ROW_NUMBER);
  vv_table_add(table, "id", VV_ROW_NUMBER);
  vv_table_add(table, "pid", VV_INT64S(VV_FIELD(rows, pid)));
  vv_table_add(table, "name", VV_STRINGS(VV_FIELD(rows, name)));
  vv_table_add(table, "start_ts", VV_INT64S(VV_FIELD(rows, start_ts)));
  vv_table_add(table, "end_ts", VV_INT64S(VV_FIELD(rows, end_ts)));
  vv_table_add(table, "parent_upid", VV_IDS(VV_FIELD(rows, parent_upid)));
  vv_table_add(table, "uid", VV_IDS(VV_FIELD(rows, uid)));
  vv_table_add(table, "android_appid", VV_COMPUTED(INTEGER, app_id));
  vv_table_add(table, "android_user_id", VV_COMPUTED(INTEGER, user_id));
  vv_table_add(table, "cmdline", VV_STRINGS(VV_FIELD(rows, cmdline)));
  vv_table_add(table, "arg_set_id", vv_null_column(VV_SQL_INTEGER));
  vv_table_add(table, "machine_id", vv_zero_column());
}

static bool is_main_thread(const vv_column *column, uint32_t row, int64_t *key) {
  const vv_thread *thread = &column->trace->threads.items[row];
  *key = thread->is_main;
  return thread->upid != VV_NONE;
}

static bool is_idle(__attribute__((unused)) const vv_column *column, uint32_t row, int64_t *key) {
  *key = row == 0;
  return true;
}

static void thread(vv_table *table) {
  const vv_thread *rows = table->trace->threads.items;
  vv_table_set_rows(table, table->trace->threads.count);
  vv_table_add(table, "utid", VV_ROW_NUMBER);
  vv_table_add(table, "id", VV_ROW_NUMBER);
  vv_table_add(table, "tid", VV_INT64S(VV_FIELD(rows, tid)));
  vv_table_add(table, "name", VV_STRINGS(VV_FIELD(rows, name)));
  vv_table_add(table, "start_ts", VV_INT64S(VV_FIELD(rows, start_ts)));
  vv_table_add(table, "end_ts", VV_INT64S(VV_FIELD(rows, end_ts)));
  vv_table_add(table, "upid", VV_IDS(VV_FIELD(rows, upid)));
  vv_table_add(table, "is_main_thread", VV_COMPUTED(INTEGER, is_main_thread));
  vv_table_add(table, "is_idle", VV_COMPUTED(INTEGER, is_idle));
  vv_table_add(table, "machine_id", vv_zero_column());
  vv_table_add(table, "arg_set_id", vv_null_column(VV_SQL_INTEGER));
}

static void thread_context(vv_table *table) {
  vv_table_extend(table, "thread", "utid, tid, name thread_name, is_main_thread, upid");
  vv_table_borrow(table, *vv_table_column(table, "upid"), "process", "pid, name process_name");
}

const vv_table_kind VV_THREAD_TABLES[] = {
    {"process", process, false},
    {"thread", thread, false},
    {"_thread", thread_context, true},
    {0},
};
