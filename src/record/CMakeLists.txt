add_library(vivace-recorder STATIC
  adb.c causes.c local.c output.c phone.c phone_config.c plan.c record.c summary.c tally.c
  watch.c)
vivace_embed(vivace-recorder vv_preset_files presets)
target_link_libraries(vivace-recorder PUBLIC vivace-host vivace-probes)
