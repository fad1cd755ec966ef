// Exports the trace in argv[1] to argv[2], in a program that has all three libraries.
#include <stdio.h>
#include <vivace.h>
#include <vivace/export.h>
#include <vivace/field_recorder.h>

int main(int argc, char **argv) {
  vv_error error;
  vv_init(NULL);
  if (argc != 3 || vv_field_start(&(vv_field_options){.policy = "absent.json"}, &error)) return 1;
  vv_trace *trace = vv_trace_open(argv[1], &error);
  vv_sql *sql = trace ? vv_sql_open(trace, &error) : NULL;
  bool is_exported = sql && vv_sql_export(sql, argv[2], NULL, &error);
  if (!is_exported) fprintf(stderr, "%s\n", error.message);
  vv_sql_close(sql);
  vv_trace_close(trace);
  return !is_exported;
}
