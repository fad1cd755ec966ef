SELECT DISTINCT name, track_id FROM slice;
