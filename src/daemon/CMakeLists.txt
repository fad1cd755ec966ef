# The service on sockets, and the client that consumes from one.
add_library(vivace-host STATIC
  compression.c connection.c consumer.c consumer_port.c host.c host_listing.c listener.c
  producer_commands.c producer_memory.c producer_port.c session.c session_output.c
  session_sources.c)
target_link_libraries(vivace-host PUBLIC vivace-service vivace::isal vivace::zstd Threads::Threads)

vivace_install_unit(vivace.service.in)
