SELECT count(EXTRACT_ARG(arg_set_id, 'debug.frame_id')) AS present FROM slice;
