add_library(vivace-base OBJECT
  arena.c buffer.c error.c file.c keyset.c library.c map.c memory.c parallel.c text.c vec.c)
