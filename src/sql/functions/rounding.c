// round(), printf() and format() that round as SQLite has since 3.43: by the exact binary value,
// with ties away from zero. Older versions can be off by one in the last digit, and an answer must
// not depend on the version that the system has.
#include <float.h>

#include "sql/functions/functions.h"

enum { MOST_ARGUMENTS = 128, EXACT_POWERS = 22, DEFAULT_PRECISION = 6 };

// The built-in printf, reached through a connection where ours does not hide it.
typedef struct {
  sqlite3 *db;
  sqlite3_stmt *calls[MOST_ARGUMENTS];  // by the number of arguments
} plain_printf;

// `decimals` may be negative. A value too long or too far from 1 to gain anything is left alone.
static double round_to(double value, int64_t decimals) {
  if (decimals > EXACT_POWERS || decimals < -EXACT_POWERS) return value;
  double power = 1;
  for (int64_t i = 0; i < llabs(decimals); i++) power *= 10;
  long double scaled = decimals < 0 ? (long double)value / power : (long double)value * power;
  if (!(fabsl(scaled) < 0x1p53L)) return value;
  double whole = (double)roundl(scaled);
  return decimals < 0 ? whole * power : whole / power;
}

static void round_function(sqlite3_context *context, int count, sqlite3_value **values) {
  if (sqlite3_value_type(values[0]) == SQLITE_NULL) return;
  if (count == 2 && sqlite3_value_type(values[1]) == SQLITE_NULL) return;
  int64_t decimals = count == 2 ? sqlite3_value_int64(values[1]) : 0;
  double rounded = round_to(sqlite3_value_double(values[0]), VV_MAX(decimals, 0));
  sqlite3_result_double(context, decimals > 0 || rounded ? rounded : 0);
}

static double round_for(char conversion, int64_t precision, double value) {
  if (!isnormal(value)) return value;
  // What rounds to zero keeps its sign.
  if (conversion == 'f') return round_to(value, precision) ?: copysign(DBL_MIN, value);
  if (conversion == 'g' || conversion == 'G') precision = VV_MAX(precision, 1) - 1;
  return round_to(value, precision - (int64_t)floorl(log10l(fabs(value))));
}

// Binds the arguments of floating-point conversions again, rounded.
static void round_arguments(sqlite3_stmt *call, int count, sqlite3_value **values) {
  const char *at = (const char *)sqlite3_value_text(values[0]);
  for (int next = 1; at && next < count && (at = strchr(at, '%'));) {
    at += 1 + strspn(at + 1, "-+ #!,0123456789");
    if (*at == '*') at++, next++;
    int64_t precision = DEFAULT_PRECISION;
    if (at[0] == '.' && at[1] == '*') {
      precision = next < count ? llabs(sqlite3_value_int(values[next])) : 0;
      at += 2, next++;
    } else if (*at == '.') {
      for (precision = 0; vv_is_digit(*++at);) precision = VV_MIN(precision * 10 + *at - '0', 1000);
    }
    at += strspn(at, "l");
    if (!*at || next >= count) return;
    if (strchr("feEgG", *at)) {
      sqlite3_bind_double(call, next + 1,
                          round_for(*at, precision, sqlite3_value_double(values[next])));
    }
    next += !strchr("%n", *at++);
  }
}

static sqlite3_stmt *call_with(plain_printf *plain, int count) {
  if (plain->calls[count]) return plain->calls[count];
  int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
  if (!plain->db) sqlite3_open_v2(":memory:", &plain->db, flags, NULL);
  char text[sizeof "SELECT printf(?)" + 2 * MOST_ARGUMENTS], *end = stpcpy(text, "SELECT printf(?");
  for (int i = 1; i < count; i++) end = stpcpy(end, ",?");
  stpcpy(end, ")");
  sqlite3_prepare_v2(plain->db, text, -1, &plain->calls[count], NULL);
  return plain->calls[count];
}

static void printf_function(sqlite3_context *context, int count, sqlite3_value **values) {
  if (!count) return;
  count = VV_MIN(count, MOST_ARGUMENTS - 1);
  plain_printf *plain = sqlite3_user_data(context);
  sqlite3_stmt *call = call_with(plain, count);
  for (int i = 0; call && i < count; i++) sqlite3_bind_value(call, i + 1, values[i]);
  if (call) round_arguments(call, count, values);
  if (call && sqlite3_step(call) == SQLITE_ROW) {
    sqlite3_result_value(context, sqlite3_column_value(call, 0));
  } else {
    sqlite3_result_error(context, sqlite3_errmsg(plain->db), -1);
  }
  sqlite3_reset(call);
}

static void free_plain_printf(void *context) {
  plain_printf *plain = context;
  for (int count = 0; count < MOST_ARGUMENTS; count++) sqlite3_finalize(plain->calls[count]);
  sqlite3_close(plain->db);
  free(plain);
}

bool vv_sql_add_rounding(sqlite3 *db) {
  if (sqlite3_libversion_number() >= 3043000) return true;
  plain_printf *plain = vv_alloc(1, sizeof *plain);
  return !sqlite3_create_function_v2(db, "printf", -1, VV_PURE_FUNCTION, plain, printf_function,
                                     NULL, NULL, free_plain_printf) &&
         !sqlite3_create_function(db, "format", -1, VV_PURE_FUNCTION, plain, printf_function, NULL,
                                  NULL) &&
         !sqlite3_create_function(db, "round", 1, VV_PURE_FUNCTION, NULL, round_function, NULL,
                                  NULL) &&
         !sqlite3_create_function(db, "round", 2, VV_PURE_FUNCTION, NULL, round_function, NULL,
                                  NULL);
}
