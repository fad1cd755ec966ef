add_library(vivace-rpc STATIC
  access.c endpoints.c http.c loopback.c results.c server.c session.c upload.c)
target_link_libraries(vivace-rpc PUBLIC vivace-trace)
