// Field numbers of the messages on the trace processor's HTTP endpoints.
#pragma once

enum { VV_RPC_API_VERSION = 14 };

// StatusResult
enum {
  VV_RPC_STATUS_TRACE_NAME = 1,
  VV_RPC_STATUS_VERSION = 2,
  VV_RPC_STATUS_API_VERSION = 3,
};

// QueryArgs and QueryResult
enum {
  VV_RPC_QUERY_SQL = 1,
  VV_RPC_RESULT_COLUMN_NAMES = 1,
  VV_RPC_RESULT_ERROR = 2,
  VV_RPC_RESULT_BATCH = 3,
};

// CellsBatch
enum {
  VV_RPC_BATCH_TYPES = 1,
  VV_RPC_BATCH_INTEGERS = 2,
  VV_RPC_BATCH_REALS = 3,
  VV_RPC_BATCH_BLOBS = 4,
  VV_RPC_BATCH_STRINGS = 5,
  VV_RPC_BATCH_IS_LAST = 6,
};

// CellsBatch.CellType
enum {
  VV_RPC_CELL_NULL = 1,
  VV_RPC_CELL_INTEGER = 2,
  VV_RPC_CELL_REAL = 3,
  VV_RPC_CELL_STRING = 4,
  VV_RPC_CELL_BLOB = 5,
};

// ExportArgs, and a value of its Format
enum { VV_RPC_EXPORT_FORMAT = 1, VV_RPC_EXPORT_FORMAT_SQLITE = 3 };

// The error in AppendTraceDataResult, ComputeMetricResult, DisableAndReadMetatraceResult and
// TraceSummaryResult
enum {
  VV_RPC_PARSE_ERROR = 2,
  VV_RPC_METRIC_ERROR = 2,
  VV_RPC_METATRACE_ERROR = 2,
  VV_RPC_SUMMARY_ERROR = 3,
};
