SELECT count(DISTINCT name) AS names, count(DISTINCT track_id) AS tracks FROM slice;
