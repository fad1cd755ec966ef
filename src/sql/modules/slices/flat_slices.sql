-- Each thread's time, cut into the stretches in which one slice was the innermost. Instants and
-- unfinished slices have none, nor has anything below an unfinished root.

CREATE NATIVE TABLE _slice_flattened;
