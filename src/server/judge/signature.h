// A cause's signature is KIND:SUBJECT. It leaves out what differs from one device or run to the
// next: ids, threads, kernel functions, folders, and whoever else wanted the CPU.
#pragma once

#include "base/buffer.h"
#include "vivace/analyze.h"

#define VV_UNKNOWN_CAUSE "unknown:"

void vv_append_signature(vv_buffer *out, const vv_cause *cause);

// As vv_part_name, but time in a slice with no scheduling data is "slow".
const char *vv_cause_kind(vv_part part);
// "CPU work", "Lock wait" and so on.
const char *vv_cause_heading(vv_part part);

// Appends "CPU work in DecodeFrame", and returns the kind.
const char *vv_append_cause_title(vv_buffer *out, vv_text signature);
