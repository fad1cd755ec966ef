-- The kernel's letters for the state of a thread, in words.

CREATE PERFETTO FUNCTION sched_state_to_human_readable_string(short_name STRING) RETURNS STRING AS
SELECT ifnull(max(column2), $short_name)
FROM (
  VALUES
    ('R', 'Runnable'), ('R+', 'Runnable (Preempted)'), ('W', 'Waking'),
    ('S', 'Sleeping'), ('D', 'Uninterruptible Sleep'), ('I', 'Idle'), ('K', 'Wakekill'),
    ('N', 'No Load'), ('P', 'Parked'), ('T', 'Stopped'), ('t', 'Traced'),
    ('Z', 'Exit (Zombie)'), ('X', 'Exit (Dead)'), ('x', 'Task Dead')
)
WHERE column1 = $short_name;

CREATE PERFETTO FUNCTION sched_state_io_to_human_readable_string(sched_state STRING, io_wait BOOL)
RETURNS STRING AS
SELECT ifnull(sched_state_to_human_readable_string($sched_state), '')
  || iif($io_wait = 1, ' (IO)', iif($io_wait = 0, ' (non-IO)', ''));
