// Turns an accepted request and a recording into a package in the spool.
#pragma once

#include "field/package_trace.h"

bool vv_package_make(const vv_capture *capture, vv_recording_copy recording, vv_path *result,
                     vv_error *error);
