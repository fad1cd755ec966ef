// What a connection knows by name, for a shell's listings and completion. Each function appends
// names with a line feed after each.
#pragma once

#include "base/buffer.h"
#include "vivace/query.h"

// Tables, views and table functions, in order.
void vv_sql_list_tables(vv_sql *sql, vv_buffer *names);
void vv_sql_list_modules(const vv_sql *sql, vv_buffer *names);
// Nothing if there is no such table.
void vv_sql_list_columns(vv_sql *sql, vv_text table, vv_buffer *names);
// The same, with a space and the type after each name.
void vv_sql_list_typed_columns(vv_sql *sql, vv_text table, vv_buffer *names);
// Functions, keywords and the words that the dialect adds.
void vv_sql_list_words(vv_sql *sql, vv_buffer *names);
