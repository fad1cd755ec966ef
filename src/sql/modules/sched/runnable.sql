-- For each finished stretch of running: the thread's latest runnable state, and the latest that
-- another thread began by waking it.

CREATE NATIVE TABLE sched_previous_runnable_on_thread;
