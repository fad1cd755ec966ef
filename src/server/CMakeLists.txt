pkg_check_modules(server_parts REQUIRED IMPORTED_TARGET
  gnutls libarchive libcurl libmicrohttpd libpq libsodium)

add_library(vivace-server-core STATIC
  metrics.c move.c server.c ../field/seal.c
  access/audit.c access/tokens.c
  blobs/folder.c blobs/owner.c blobs/s3.c blobs/s3_call.c
  db/copy.c db/db.c db/migrate.c db/pool.c db/postgres.c db/sqlite.c db/sqlite_wipe.c
  db/statements.c
  http/address.c http/admin.c http/admit.c http/answer.c http/audit_call.c http/body.c http/call.c
  http/certificate.c http/exchange.c http/listener.c http/peer.c http/rate.c http/routes.c
  http/session.c
  keys/in_use.c keys/ring.c keys/rotation.c
  packages/children.c packages/deletion.c packages/ingest.c packages/jobs.c packages/loose_blobs.c
  packages/retention.c packages/rewrite.c packages/sandbox.c packages/stored.c packages/strays.c
  packages/strip.c packages/workers.c)
vivace_embed(vivace-server-core vv_server_migrations migrations)
vivace_embed(vivace-server-core vv_server_statements statements)
target_link_libraries(vivace-server-core PUBLIC vivace-field-core vivace-judge PkgConfig::server_parts)
add_subdirectory(judge)
add_subdirectory(index)

include(web/Pages.cmake)

vivace_install_unit(vivace-server.service.in)
