target_sources(vivace-server-core PRIVATE
  analysis.c by_label.c causes.c changes.c fleet.c groups.c index.c listing.c new_causes.c
  one_package.c openapi.c percentiles.c question.c slower_causes.c trends.c version_order.c
  versions.c)

# vivace_embed takes a folder.
configure_file(../openapi.yaml api/openapi.yaml COPYONLY)
vivace_embed(vivace-server-core vv_openapi ${CMAKE_CURRENT_BINARY_DIR}/api)
