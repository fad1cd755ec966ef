add_library(vivace-base OBJECT
  arena.c buffer.c duration.c error.c file.c json_writer.c keyset.c library.c map.c memory.c
  parallel.c text.c unicode.c utf8.c vec.c)
