target_sources(vivace-trace PRIVATE
  java_names.c mapping.c mapping_members.c original_method.c packets.c rename.c signatures.c
  spelling.c)

# Cutting and redacting.
target_sources(vivace-trace PRIVATE
  cut.c cut_bundle.c deltas.c listing.c original.c ownership.c redact.c sieve.c used_strings.c)
