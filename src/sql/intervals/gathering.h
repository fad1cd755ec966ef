// The SQL functions that gather an operand. Each gives a pointer, which only the table functions of
// operations.h can take. Two are aggregates:
//
//     _intervals(id, ts, dur, partition...)     _samples(id, ts, value, partition...)
//
// `_intervals_of` and `_samples_of` take the text of a SELECT with such columns instead, and read
// its rows in runs. A rewrite puts them in where that is faster.
#pragma once

#include "sql/connection.h"
#include "sql/intervals/gathered.h"

// NULL if there were no rows.
const vv_gathered *vv_gathered_in(sqlite3_value *value);
