-- Scheduling intervals together with their thread and process.

CREATE NATIVE TABLE sched_with_thread_process;
