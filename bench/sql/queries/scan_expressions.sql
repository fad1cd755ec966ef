SELECT ts / 1e6 AS ms, ts + dur AS ts_end, name, iif(depth = 0, 'root', 'inner') AS kind FROM slice;
