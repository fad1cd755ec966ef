target_sources(vivace-trace PRIVATE
  java_names.c mapping.c mapping_members.c original_method.c packets.c rename.c)
