-- The package of each process. `uid` is the app's id, without that of the user.

CREATE NATIVE TABLE _process_package;

CREATE PERFETTO TABLE android_process_metadata AS
SELECT p.upid, p.pid,
  -- The kernel cuts a name to 15 bytes.
  iif(
    length(p.name) = 15 AND p.cmdline IN ('zygote', 'zygote64', '<pre-initialized>'),
    p.cmdline, full_name
  ) AS process_name,
  p.android_appid AS uid,
  (
    -- Whether a second package has the id. An app's cache and its SDK sandbox have ids of their
    -- own, 10,000 and 20,000 higher.
    SELECT 1 FROM package_list
    WHERE uid = iif(p.android_appid / 20000 = 1, p.android_appid % 10000 + 10000, p.android_appid)
    LIMIT 1 OFFSET 1
  ) AS shared_uid,
  p.android_user_id AS user_id, NULL AS user_type, package_name, version_code, debuggable,
  (p.pid = 0 OR parent.pid = 0 OR parent.name = 'kthreadd') IS TRUE AS is_kernel_task
FROM process AS p
CROSS JOIN _process_package USING (upid)
LEFT JOIN process AS parent ON parent.upid = p.parent_upid;

CREATE PERFETTO FUNCTION android_is_kernel_task(upid LONG) RETURNS BOOL AS
SELECT count(*) FROM android_process_metadata WHERE upid = $upid AND is_kernel_task;
