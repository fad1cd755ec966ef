-- The part of each slice that its children do not cover.

CREATE NATIVE TABLE slice_self_dur;
