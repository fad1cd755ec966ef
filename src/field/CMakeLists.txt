pkg_check_modules(field_upload REQUIRED IMPORTED_TARGET libarchive libcurl libsodium)

# The policy, the broker and packaging, which the program and the library share.
add_library(vivace-field-core STATIC
  broker.c capture.c device.c files.c keeper.c ledger.c log_redaction.c package.c package_trace.c
  policy.c preset.c request.c spool.c upload_policy.c)
target_link_libraries(vivace-field-core PUBLIC vivace-trace vivace-host)

# What only the program needs.
add_library(vivace-field-host STATIC post.c seal.c service_recorder.c system_window.c upload.c)
target_link_libraries(vivace-field-host PUBLIC vivace-field-core PkgConfig::field_upload)
vivace_install_unit(vivace-field-broker.service.in)
vivace_install_unit(vivace-field-upload.service.in)

# libvivace-field.so exports only its own header, so what it holds cannot clash with an app's.
add_library(vivace-field-recorder SHARED in_process.c own_window.c trim.c)
# The system's static jansson cannot go into a shared library, so the shared one comes first.
find_library(shared_jansson jansson HINTS ${jansson_LIBDIR} REQUIRED)
target_link_libraries(vivace-field-recorder
  PUBLIC vivace-shared PRIVATE -Wl,--no-as-needed ${shared_jansson} -Wl,--as-needed vivace-field-core)
target_link_options(vivace-field-recorder PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,nodelete)
set_target_properties(vivace-field-recorder PROPERTIES
  OUTPUT_NAME vivace-field VERSION ${PROJECT_VERSION} SOVERSION 0 INSTALL_RPATH $ORIGIN)
