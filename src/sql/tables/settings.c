// A phone's settings, whose columns are the arguments of the same names.
#include "sql/tables/tables.h"

// Returns the cells of their arguments.
static vv_cells select_settings(vv_table *table, vv_setting_kind kind, const vv_setting **chosen) {
  vv_setting *rows = VV_TABLE_ALLOC(table, vv_setting, table->trace->settings.count + 1);
  size_t count = 0;
  VV_EACH (setting, &table->trace->settings) {
    if (setting->kind == kind) rows[count++] = *setting;
  }
  vv_table_set_rows(table, count);
  *chosen = rows;
  return VV_FIELD(rows, args);
}

static void lift(vv_table *table, vv_cells sets, const char *key, vv_sql_type type) {
  vv_table_add(table, key, vv_arg_column(table->trace, sets, key, type));
}

static void feature_flags(vv_table *table) {
  static const char *const KEYS[] = {
      "package",      "name",       "flag_namespace",    "container",       "value",
      "staged_value", "permission", "value_picked_from", "storage_backend", "type"};
  const vv_setting *rows;
  vv_cells sets = select_settings(table, VV_SETTING_FLAG, &rows);
  vv_table_add(table, "ts", VV_INT64S(VV_FIELD(rows, ts)));
  for (size_t i = 0; i < VV_LENGTH(KEYS); i++) lift(table, sets, KEYS[i], VV_SQL_TEXT);
}

#define LIFT_MODE(mode)                                      \
  lift(table, sets, mode "_mode_supported", VV_SQL_INTEGER); \
  lift(table, sets, mode "_mode_downscale", VV_SQL_REAL);    \
  lift(table, sets, mode "_mode_use_angle", VV_SQL_INTEGER); \
  lift(table, sets, mode "_mode_fps", VV_SQL_REAL)

static void game_interventions(vv_table *table) {
  const vv_setting *rows;
  vv_cells sets = select_settings(table, VV_SETTING_GAME, &rows);
  vv_table_add(table, "id", VV_ROW_NUMBER);
  lift(table, sets, "package_name", VV_SQL_TEXT);
  lift(table, sets, "uid", VV_SQL_INTEGER);
  lift(table, sets, "current_mode", VV_SQL_INTEGER);
  LIFT_MODE("standard");
  LIFT_MODE("perf");
  LIFT_MODE("battery");
}

const vv_table_kind VV_SETTING_TABLES[] = {
    {"android_aflags", feature_flags, true},
    {"android_game_intervention_list", game_interventions, false},
    {0},
};
