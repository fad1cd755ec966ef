add_library(vivace-base OBJECT
  arena.c buffer.c error.c file.c keyset.c library.c map.c memory.c parallel.c text.c vec.c)
target_sources(vivace-base PRIVATE duration.c json_writer.c unicode.c utf8.c)
