// Turns an accepted request and a recording into a package in the spool.
#pragma once

#include "field/capture.h"

// `recording` is a file that holds the whole trace, and stays the caller's. It is added to.
bool vv_package_make(const vv_capture *capture, int recording, vv_path *result, vv_error *error);
