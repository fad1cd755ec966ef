SELECT key, count(*) AS uses FROM slice JOIN args USING (arg_set_id) GROUP BY key ORDER BY key;
