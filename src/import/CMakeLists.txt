target_sources(vivace-trace PRIVATE
  arg_builder.c atrace.c batches.c decoder.c detect.c importer.c kept_input.c kernel_events.c open.c
  origins.c pipeline.c raw_events.c sorter.c task_state.c turns.c unwrap.c warnings.c
  json/args.c json/event.c json/reader.c json/syntax.c
  proto/android_log.c proto/android_settings.c proto/annotations.c proto/bundle.c
  proto/chrome_names.c proto/clocks.c proto/custom.c proto/definitions.c proto/frame_timeline.c
  proto/framing.c proto/ftrace_event.c proto/kernel_counters.c proto/kernel_packets.c
  proto/legacy_event.c proto/power.c proto/processes.c proto/raw_bundle.c proto/reader.c
  proto/scan.c proto/schema.c proto/schema_decode.c proto/sequence.c proto/service_packets.c
  proto/system_stats.c proto/track_descriptor.c proto/track_event.c
  source/archive.c source/encodings.c source/inflate.c source/source.c source/zstd.c
  text/details.c text/line.c text/process_dump.c text/raw_line.c text/reader.c
  trackers/binder.c trackers/chrome.c trackers/described_tracks.c trackers/fences.c trackers/flows.c
  trackers/frames.c trackers/kernel.c trackers/marks.c trackers/more_args.c trackers/raw_events.c
  trackers/replay.c trackers/samples.c trackers/sched.c trackers/slices.c trackers/system_calls.c
  trackers/threads.c trackers/ties.c trackers/track_events.c trackers/tracks.c
)
target_link_libraries(vivace-trace PUBLIC vivace::isal vivace::zstd)
