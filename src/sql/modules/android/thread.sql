-- A thread's name without what tells it from the others of its pool: `binder:5543_E` is `binder`.

CREATE PERFETTO FUNCTION android_standardize_thread_name(thread_name STRING) RETURNS STRING AS
SELECT _general_thread_name($thread_name);
