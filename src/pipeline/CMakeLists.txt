add_library(vivace-pipeline STATIC criteria.c plan.c runner.c settings.c step.c workspace.c)
target_link_libraries(vivace-pipeline PUBLIC vivace-trace vivace-service)
