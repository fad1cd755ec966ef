-- Why and how fast each app process started: from the system server's "Start proc" until the end of
-- the first thing that the app was asked to do.

INCLUDE PERFETTO MODULE slices.with_context;

CREATE PERFETTO TABLE _app_lifecycle AS
SELECT id, track_id, 'activity' AS reason, substr(name, 15) AS intent
FROM thread_slice WHERE name GLOB 'performCreate:*'
UNION ALL
SELECT id, track_id, 'service', str_split(str_split(name, '=', 2), ' ', 0)
FROM thread_slice WHERE name GLOB 'serviceCreate:*'
UNION ALL
SELECT id, track_id, 'broadcast', substr(name, 22)
FROM thread_slice WHERE name GLOB 'broadcastReceiveComp:*';

CREATE PERFETTO TABLE _process_launches AS
SELECT id, ts, trim(substr(name, 12)) AS launched
FROM thread_slice
WHERE name GLOB 'Start proc:*' AND process_name = 'system_server';

-- A content provider is set up within bindApplication, and leaves no slice after it.
CREATE PERFETTO TABLE android_app_process_starts AS
SELECT bind.id AS start_id, work.id, work.track_id, bind.process_name, bind.pid, bind.upid, intent,
  ifnull(reason, 'provider') AS reason, launch.ts AS proc_start_ts, launch.dur AS proc_start_dur,
  bind.ts AS bind_app_ts, bind.dur AS bind_app_dur, work.ts AS intent_ts, work.dur AS intent_dur,
  ifnull(work.ts + work.dur, bind.ts + bind.dur) - launch.ts AS total_dur
FROM thread_slice AS bind
LEFT JOIN _app_lifecycle AS first
  ON first.id = (SELECT min(id) FROM _app_lifecycle WHERE track_id = bind.track_id AND id > bind.id)
LEFT JOIN slice AS work ON work.id = first.id
CROSS JOIN slice AS launch ON launch.id = (
  SELECT max(id) FROM _process_launches
  WHERE launched = bind.process_name AND ts < ifnull(work.ts, bind.ts)
)
WHERE bind.name = 'bindApplication';
