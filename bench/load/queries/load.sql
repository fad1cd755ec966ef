SELECT count(*) AS slices, sum(dur) AS total_ns FROM slice WHERE dur >= 0;
