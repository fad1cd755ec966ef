target_sources(vivace-trace PRIVATE
  budgets.c compare.c explain.c inputs.c judge.c loading.c paths.c ranking.c run_methods.c
  saved.c screening.c slowness.c statistics.c summary.c table.c typical_calls.c verdict.c wording.c)
