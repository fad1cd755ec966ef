-- Slices together with the track, thread and process that they belong to.

CREATE NATIVE TABLE thread_slice;
CREATE NATIVE TABLE process_slice;
CREATE NATIVE TABLE thread_or_process_slice;
