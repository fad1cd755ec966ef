add_library(vivace-pipeline STATIC criteria.c settings.c)
target_link_libraries(vivace-pipeline PUBLIC vivace-trace vivace-service)
