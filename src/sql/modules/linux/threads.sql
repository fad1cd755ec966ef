-- The kernel's own threads: kthreadd, whose pid is 2, and its children.

CREATE PERFETTO VIEW linux_kernel_threads AS
SELECT p.upid, t.utid, p.pid, t.tid, p.name AS process_name, t.name AS thread_name, p.machine_id
FROM thread AS t
JOIN process AS p USING (upid)
LEFT JOIN process AS parent ON parent.upid = p.parent_upid
WHERE 2 IN (p.pid, parent.pid);
