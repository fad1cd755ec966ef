SELECT count(*) AS slices, sum(dur) AS total, max(dur) AS longest FROM slice WHERE dur >= 0;
