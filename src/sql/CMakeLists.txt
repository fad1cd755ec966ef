include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)

target_sources(vivace-trace PRIVATE
  arrow.c builtins.c column_copy.c connection.c errors.c function.c lexer.c missing.c modules.c
  names.c package.c program.c query.c result.c rows.c runs.c script.c source.c suggestion.c
  dialect/create_function.c dialect/create_index.c dialect/create_macro.c dialect/create_span_join.c
  dialect/create_table.c dialect/macro.c dialect/old_functions.c dialect/parts.c
  engine/catalog.c engine/distinct.c engine/filter.c engine/index.c engine/plan.c engine/scan.c
  engine/sort.c engine/string_sort.c engine/study.c engine/table.c engine/virtual_table.c
  engine/zones.c
  export/btree.c export/draft.c export/export.c export/page_file.c export/tables.c
  functions/aggregates.c functions/android_names.c functions/base64.c functions/count_distinct.c
  functions/pprof.c functions/regexp.c functions/rounding.c functions/surroundings.c
  functions/text.c functions/trace.c
  intervals/gathered.c intervals/gathering.c intervals/operations.c intervals/table_function.c
  operators/created.c operators/folder.c operators/relatives.c operators/span_join.c
  operators/span_merge.c operators/store.c operators/windows.c
  rewriting/affinity.c rewriting/distinct_counts.c rewriting/edit.c rewriting/ends.c
  rewriting/expression.c rewriting/groups.c rewriting/operands.c rewriting/partials.c
  rewriting/precompute.c rewriting/projection.c rewriting/rewrites.c rewriting/row_values.c
  rewriting/schema.c rewriting/select.c rewriting/stored_select.c
  tables/android.c tables/args.c tables/clocks.c tables/counters.c tables/cpu_cycles.c
  tables/flat_slices.c tables/frames.c tables/ftrace_text.c tables/kernel.c tables/sched.c
  tables/settings.c tables/slices.c tables/threads.c tables/trace_info.c tables/tracks.c)
vivace_embed(vivace-trace VV_SQL_MODULES modules)
vivace_embed(vivace-trace VV_SQL_PRELUDE prelude)
target_link_libraries(vivace-trace PUBLIC vivace::pcre2 vivace::sqlite)
