-- "Application not responding" errors. The system server announces each in the names of counters:
--
--     ErrorId:PROCESS PID#ID        Subject(for ErrorId ID):SUBJECT
--
-- From Android 15 the timer that ran out also leaves a slice: expired(TIMER,PID,UID,KIND,MS).

-- The first pattern that fits a subject gives its type. `component` is a regular expression, whose
-- group finds what did not respond.
CREATE PERFETTO TABLE _anr_types AS
SELECT column1 AS rank, column2 AS type, column3 AS default_ms, column4 AS pattern,
  column5 AS component
FROM (
  VALUES
    (1, 'BROADCAST_OF_INTENT', 10000, 'Broadcast of*', ' cmp=([^ ]*)'),
    (2, 'INPUT_DISPATCHING_TIMEOUT_NO_FOCUSED_WINDOW', 5000,
      'Input dispatching timed out*does not have a focused window*', NULL),
    (3, 'INPUT_DISPATCHING_TIMEOUT_NO_FOCUSED_WINDOW', 5000,
      'Input dispatching timed out*no window has focus but there is a focused application*', NULL),
    (4, 'INPUT_DISPATCHING_TIMEOUT', 5000, 'Input dispatching timed out*', '\([^ ]* ([^ ]*)'),
    (5, 'EXECUTING_SERVICE', 20000, 'executing service*', 'executing service ([^,]*)'),
    (6, 'START_FOREGROUND_SERVICE', 30000, 'Context.startForegroundService() did not then call*',
      ' u[^ ]* ([^ ]*)'),
    (7, 'FOREGROUND_SHORT_SERVICE_TIMEOUT', 180000,
      'A foreground service of FOREGROUND_SERVICE_TYPE_SHORT_SERVICE did not stop*',
      'ComponentInfo\{([^}]*)'),
    (8, 'FOREGROUND_SERVICE_TIMEOUT', 30000, 'A foreground service of type*',
      'ComponentInfo\{([^}]*)'),
    (9, 'JOB_SERVICE_BIND', 8000, 'Timed out while trying to bind*', NULL),
    (10, 'JOB_SERVICE_START', 8000, 'No response to onStartJob*', NULL),
    (11, 'JOB_SERVICE_STOP', 8000, 'No response to onStopJob*', NULL),
    (12, 'JOB_SERVICE_NOTIFICATION_NOT_PROVIDED', 8000, 'required notification not provided*', NULL),
    (13, 'BIND_APPLICATION', 15000, 'Process ProcessRecord{*} failed to complete startup', NULL),
    (14, 'CONTENT_PROVIDER_NOT_RESPONDING', NULL, 'ContentProvider not responding*', NULL),
    (15, 'GPU_HANG', NULL, 'App requested: Buffer processing hung up*Indicates GPU hang', NULL),
    (16, 'APP_TRIGGERED', NULL, 'App requested: *', '(?s)App requested: (.*)')
);

CREATE PERFETTO VIEW _system_server_counters AS
SELECT id, name FROM process_counter_track
WHERE upid IN (SELECT upid FROM process WHERE name = 'system_server');

CREATE PERFETTO TABLE _anr_announcements AS
SELECT ts, regexp_extract(name, '^ErrorId:([^ #]*)') AS process_name,
  CAST(regexp_extract(name, '^[^ #]* ([^ #]*)') AS INT) AS pid, str_split(name, '#', 1) AS error_id
FROM _system_server_counters AS track
CROSS JOIN counter ON track_id = track.id
WHERE name GLOB 'ErrorId:*';

CREATE PERFETTO TABLE _anr_subjects AS
SELECT regexp_extract(name, 'ErrorId ([^)]*)') AS error_id,
  substr(name, instr(name, ')') + 2) AS subject
FROM _system_server_counters
WHERE name GLOB 'Subject(for ErrorId *';

-- The job scheduler has one timer for all its types, so only the subject tells them apart.
CREATE PERFETTO TABLE _anr_timers AS
SELECT id, ts, CAST(str_split(name, ',', 1) AS INT) AS pid,
  CAST(str_split(name, ',', 4) AS INT) AS ms,
  CASE str_split(name, ',', 3)
    WHEN 'BROADCAST_TIMEOUT' THEN 'BROADCAST_OF_INTENT'
    WHEN 'SERVICE_TIMEOUT' THEN 'EXECUTING_SERVICE'
    WHEN 'SERVICE_FOREGROUND_TIMEOUT' THEN 'FOREGROUND_SERVICE_TIMEOUT'
    WHEN 'SHORT_FGS_TIMEOUT' THEN 'FOREGROUND_SHORT_SERVICE_TIMEOUT'
    ELSE nullif(str_split(name, ',', 3), 'JobScheduler')
  END AS type
FROM slice
WHERE name GLOB 'expired(*,*,*,*,*)';

CREATE PERFETTO TABLE _typed_anrs AS
SELECT anr.*, subject, anr.ts - timer.ts AS timer_delay,
  coalesce(
    timer.type,
    (SELECT type FROM _anr_types WHERE subject GLOB pattern ORDER BY rank LIMIT 1),
    CASE
      WHEN subject ISNULL THEN NULL
      WHEN process_name = 'system_server' THEN 'SYSTEM_SERVER_WATCHDOG_TIMEOUT'
      ELSE 'UNKNOWN_ANR_TYPE'
    END
  ) AS anr_type,
  ifnull(timer.ms, 1000 * regexp_extract(subject, '(?s)Blocked in.*? for (\d+)s')) AS anr_dur_ms
FROM _anr_announcements AS anr
LEFT JOIN _anr_subjects USING (error_id)
LEFT JOIN _anr_timers AS timer
  ON timer.id = (SELECT max(id) FROM _anr_timers WHERE pid = anr.pid AND ts <= anr.ts);

-- A broadcast has a minute unless its flags include 0x10000000, for the foreground.
CREATE PERFETTO TABLE android_anrs AS
SELECT process_name, pid, upid, error_id, ts, subject,
  iif(
    anr_type = 'BROADCAST_OF_INTENT',
    regexp_extract(subject, '^Broadcast of (?|Intent .*?act=([^ ]*)|(.*?)/u)'),
    NULL
  ) AS intent,
  (SELECT regexp_extract(subject, component) FROM _anr_types WHERE type = anr_type) AS component,
  timer_delay, anr_type, anr_dur_ms,
  iif(
    anr_type = 'BROADCAST_OF_INTENT'
      AND subject REGEXP '^Broadcast of Intent .* flg=0x(?!\w*[13579bdf]\w{7}\b)',
    60000,
    (SELECT default_ms FROM _anr_types WHERE type = anr_type)
  ) AS default_anr_dur_ms
FROM _typed_anrs
LEFT JOIN process USING (pid);
