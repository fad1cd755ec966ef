target_sources(vivace-trace PRIVATE
  budgets.c compare.c explain.c inputs.c judge.c paths.c ranking.c screening.c slowness.c
  statistics.c summary.c table.c verdict.c wording.c)
target_sources(vivace-trace PRIVATE saved.c typical_calls.c)
