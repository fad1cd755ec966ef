-- Android puts numbers and other details into the names of its slices. Without them, they group.

CREATE PERFETTO FUNCTION android_standardize_slice_name(name STRING) RETURNS STRING AS
SELECT _general_slice_name($name);
