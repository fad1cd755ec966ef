# The service core and what it needs of src/wire and src/base. It is part of the SDK, so it may use
# nothing but libc.
add_library(vivace-core OBJECT
  buffer_file.c config.c instances.c journal.c name_pattern.c recording.c store.c store_reader.c
  trace_buffer.c trace_file.c triggers.c
  ../wire/chunk.c ../wire/config_lexer.c ../wire/config_schema.c ../wire/config_text.c
  ../wire/field_protocol.c ../wire/ipc.c ../wire/quoted.c ../wire/shared_memory.c ../wire/sockets.c
  ../base/error.c ../base/file.c ../base/system.c ../base/text.c ../base/utf8.c)

# For the programs that host the core, or check configs.
add_library(vivace-service STATIC remote_writer.c ../wire/config_catalog.c
  $<TARGET_OBJECTS:vivace-core> $<TARGET_OBJECTS:vivace-wire>)
