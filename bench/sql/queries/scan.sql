SELECT id, ts, dur, name, track_id, depth FROM slice;
