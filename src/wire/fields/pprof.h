// Field numbers of pprof's profile.proto.
#pragma once

// Profile
enum {
  VV_PPROF_SAMPLE_TYPE = 1,
  VV_PPROF_SAMPLE = 2,
  VV_PPROF_LOCATION = 4,
  VV_PPROF_FUNCTION = 5,
  VV_PPROF_STRING = 6,
};

// ValueType
enum { VV_PPROF_TYPE_NAME = 1, VV_PPROF_TYPE_UNIT = 2 };

// Sample
enum { VV_PPROF_SAMPLE_LOCATION = 1, VV_PPROF_SAMPLE_VALUE = 2 };

// Location, and its Line
enum { VV_PPROF_LOCATION_ID = 1, VV_PPROF_LOCATION_LINE = 4, VV_PPROF_LINE_FUNCTION = 1 };

// Function
enum { VV_PPROF_FUNCTION_ID = 1, VV_PPROF_FUNCTION_NAME = 2 };
