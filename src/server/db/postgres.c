#include <inttypes.h>
#include <libpq-fe.h>
#include <poll.h>
#include <stdio.h>

#include "server/db/driver.h"

// From pg_type.dat.
enum { OID_BYTEA = 17, OID_INT8 = 20, OID_INT4 = 23, OID_TEXT = 25 };

enum { NUMBER_SIZE = 32 };

static const Oid OID_OF_TYPE[] = {
    [VV_DB_INT] = OID_INT8, [VV_DB_TEXT] = OID_TEXT, [VV_DB_BYTES] = OID_BYTEA};

// A commit is durable, on a synchronous replica too, whatever the cluster's default. A machine that
// vanishes in the middle of a transaction does not keep its locks.
static const char SETTINGS[] =
    "SELECT set_config('synchronous_commit', 'on', false)"
    "  WHERE current_setting('synchronous_commit') <> 'remote_apply';"
    "SET default_transaction_isolation = 'read committed';"
    "SET idle_in_transaction_session_timeout = '60s';"
    "SET client_min_messages = error;"
    "SET jit = off";

// By the start of the SQLSTATE; the first that matches applies.
static const struct {
  const char *state;
  vv_db_failure failure;
} FAILURES[] = {
    {"40001", VV_DB_DEADLOCKED},   // serialization_failure
    {"40P01", VV_DB_DEADLOCKED},   // deadlock_detected
    {"42501", VV_DB_UNAVAILABLE},  // insufficient_privilege, which is no package's fault
    {"22", VV_DB_REJECTED},        // bad data
    {"23", VV_DB_REJECTED},        // a constraint
    {"42", VV_DB_REJECTED},        // a bad statement
    {"54", VV_DB_REJECTED},        // past a limit
};

static vv_db_failure classify(const char *state) {
  for (size_t i = 0; state && i < VV_LENGTH(FAILURES); i++) {
    if (vv_text_starts(vv_text_of(state), FAILURES[i].state)) return FAILURES[i].failure;
  }
  return VV_DB_UNAVAILABLE;
}

// The detail of an error is left out, since it can quote a row.
static bool check(vv_db *db, const PGresult *result, vv_error *error) {
  ExecStatusType status = PQresultStatus(result);
  if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK || status == PGRES_COPY_IN)
    return true;
  db->failure = classify(PQresultErrorField(result, PG_DIAG_SQLSTATE));
  const char *message =
      PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY) ?: PQerrorMessage(db->connection);
  return vv_fail(error, "PostgreSQL: %.*s", (int)strcspn(message, "\n"), message);
}

static bool check_and_clear(vv_db *db, PGresult *result, vv_error *error) {
  bool has_succeeded = check(db, result, error);
  PQclear(result);
  return has_succeeded;
}

static bool run_script(vv_db *db, const char *sql, vv_error *error) {
  return check_and_clear(db, PQexec(db->connection, sql), error);
}

static void disconnect(vv_db *db) {
  VV_EACH (prepared, &db->prepared) free(prepared->key);
  vv_vec_free(&db->prepared);
  PQfinish(db->connection);
  db->connection = NULL;
}

// An idle connection that has something to read was told goodbye, or of a change in the settings.
static bool is_sound(const PGconn *connection) {
  return PQstatus(connection) == CONNECTION_OK &&
         !poll(&(struct pollfd){.fd = PQsocket(connection), .events = POLLIN}, 1, 0);
}

static void ignore_notice(void *context, const char *message) { (void)context, (void)message; }

// In another, a package with a character that it lacks would be set aside. SQL_ASCII takes any.
static bool check_encoding(const vv_db *db, vv_error *error) {
  const char *encoding = PQparameterStatus(db->connection, "server_encoding") ?: "UTF8";
  return !strcmp(encoding, "UTF8") || !strcmp(encoding, "SQL_ASCII") ||
         vv_fail(error, "PostgreSQL: the database's encoding must be UTF8, not %s", encoding);
}

// What the URL says overrides the entries before it. Of several hosts, it takes the primary.
static PGconn *open_connection(const char *url) {
  const struct {
    const char *key, *value;
  } options[] = {{"connect_timeout", "10"},
                 {"keepalives_idle", "30"},
                 {"keepalives_interval", "10"},
                 {"tcp_user_timeout", "60000"},
                 {"target_session_attrs", "read-write"},
                 {"application_name", "vivace"},
                 {"dbname", url},
                 {"client_encoding", "UTF8"},
                 {0}};
  const char *keys[VV_LENGTH(options)], *values[VV_LENGTH(options)];
  for (size_t i = 0; i < VV_LENGTH(options); i++) {
    keys[i] = options[i].key;
    values[i] = options[i].value;
  }
  return PQconnectdbParams(keys, values, true);
}

static bool connect(vv_db *db, vv_error *error) {
  if (is_sound(db->connection)) return true;
  disconnect(db);
  db->connection = open_connection(db->pool->location);
  PQsetNoticeProcessor(db->connection, ignore_notice, NULL);
  bool is_open = (PQstatus(db->connection) == CONNECTION_OK || check(db, NULL, error)) &&
                 check_encoding(db, error) && run_script(db, SETTINGS, error);
  if (!is_open) disconnect(db);
  return is_open;
}

typedef struct {
  int count;
  Oid *types;
  const char **values;
  int *sizes, *is_binary;
} parameters;

static const char *spell(vv_db *db, const vv_db_value *value) {
  if (value->is_null) return NULL;
  if (value->type != VV_DB_INT) return value->text.data;
  char *number = vv_arena_alloc(&db->results, NUMBER_SIZE);
  snprintf(number, NUMBER_SIZE, "%" PRId64, value->integer);
  return number;
}

static parameters encode(vv_db *db, vv_db_args args) {
  vv_arena *arena = &db->results;
  parameters result = {(int)args.count, vv_arena_alloc(arena, args.count * sizeof(Oid)),
                       vv_arena_alloc(arena, args.count * sizeof(char *)),
                       vv_arena_alloc(arena, args.count * sizeof(int)),
                       vv_arena_alloc(arena, args.count * sizeof(int))};
  for (size_t i = 0; i < args.count; i++) {
    result.types[i] = OID_OF_TYPE[args.items[i].type];
    result.values[i] = spell(db, &args.items[i]);
    result.sizes[i] = (int)args.items[i].text.size;
    result.is_binary[i] = args.items[i].type == VV_DB_BYTES;
  }
  return result;
}

// A prepared statement fixes its arguments' types, so they are part of its key.
static const char *key_of(vv_db *db, const char *sql, vv_db_args args) {
  char *key = vv_arena_alloc(&db->results, args.count + strlen(sql) + 1);
  for (size_t i = 0; i < args.count; i++) key[i] = (char)('0' + args.items[i].type);
  strcpy(key + args.count, sql);
  return key;
}

static vv_db_value read_bytes(vv_db *db, const char *escaped) {
  size_t size;
  unsigned char *bytes = PQunescapeBytea((const unsigned char *)escaped, &size);
  if (!bytes) vv_out_of_memory();
  vv_text kept = vv_db_keep(db, (vv_text){(char *)bytes, size});
  PQfreemem(bytes);
  return vv_db_bytes(kept);
}

static vv_db_value read_cell(vv_db *db, const PGresult *result, int row, int column) {
  if (PQgetisnull(result, row, column)) return (vv_db_value){.is_null = true};
  vv_text text = {PQgetvalue(result, row, column), (size_t)PQgetlength(result, row, column)};
  Oid type = PQftype(result, column);
  if (type == OID_INT4 || type == OID_INT8) return vv_db_int(strtoll(text.data, NULL, 10));
  return type == OID_BYTEA ? read_bytes(db, text.data) : vv_db_text(vv_db_keep(db, text));
}

static void read_rows(vv_db *db, PGresult *result, vv_db_rows *rows) {
  int count = PQntuples(result), width = PQnfields(result);
  *rows = (vv_db_rows){.count = (size_t)count, .width = (size_t)width};
  vv_text_to_int(vv_text_of(PQcmdTuples(result)), &rows->changed);
  rows->names = vv_arena_alloc(&db->results, rows->width * sizeof *rows->names);
  rows->cells = vv_arena_alloc(&db->results, rows->count * rows->width * sizeof *rows->cells);
  for (int column = 0; column < width; column++) {
    rows->names[column] = vv_db_keep(db, vv_text_of(PQfname(result, column))).data;
    for (int row = 0; row < count; row++) {
      rows->cells[row * width + column] = read_cell(db, result, row, column);
    }
  }
}

static bool run(vv_db *db, const char *sql, vv_db_args args, vv_db_rows *rows, vv_error *error) {
  const parameters given = encode(db, args);
  const char *key = key_of(db, sql, args);
  const vv_db_prepared *known = vv_db_find_prepared(db, key);
  char name[NUMBER_SIZE];
  snprintf(name, sizeof name, "s%zu",
           known ? (size_t)(known - db->prepared.items) : db->prepared.count);
  if (!known) {
    PGresult *prepared = PQprepare(db->connection, name, sql, given.count, given.types);
    if (!check_and_clear(db, prepared, error)) return false;
    vv_db_add_prepared(db, key, NULL);
  }
  PGresult *result = PQexecPrepared(db->connection, name, given.count, given.values, given.sizes,
                                    given.is_binary, false);
  bool has_run = check(db, result, error);
  // After a failure that was ignored, COMMIT succeeds but rolls back.
  if (has_run && !strcmp(PQcmdStatus(result), "ROLLBACK")) {
    has_run = vv_fail(error, "PostgreSQL rolled the transaction back");
  }
  if (has_run) read_rows(db, result, rows);
  PQclear(result);
  return has_run;
}

// In COPY's text format.
static void append_cell(vv_buffer *out, const vv_db_value *value) {
  static const char HEX_DIGITS[] = "0123456789abcdef";
  if (value->is_null) return vv_buffer_printf(out, "\\N");
  if (value->type == VV_DB_INT) return vv_buffer_printf(out, "%" PRId64, value->integer);
  if (value->type == VV_DB_BYTES) vv_buffer_printf(out, "\\\\x");
  for (size_t i = 0; i < value->text.size; i++) {
    uint8_t byte = (uint8_t)value->text.data[i];
    if (value->type == VV_DB_BYTES) {
      vv_buffer_append(out, (vv_text){(char[]){HEX_DIGITS[byte >> 4], HEX_DIGITS[byte & 15]}, 2});
    } else if (byte < ' ' || byte == '\\') {
      vv_buffer_printf(out, "\\%03o", byte);
    } else {
      vv_vec_push(out, (char)byte);
    }
  }
}

bool vv_postgres_copy_in(vv_db *db, const char *sql, const vv_db_rows *rows, size_t columns,
                         vv_error *error) {
  if (!run_script(db, sql, error)) return false;
  vv_buffer text = {0};
  for (size_t row = 0; row < rows->count; row++) {
    for (size_t column = 0; column < columns; column++) {
      append_cell(&text, vv_db_row(rows, row) + column);
      vv_vec_push(&text, column + 1 < columns ? '\t' : '\n');
    }
  }
  bool is_sent = PQputCopyData(db->connection, text.items, (int)text.count) > 0 &&
                 PQputCopyEnd(db->connection, NULL) > 0;
  vv_vec_free(&text);
  if (!is_sent) return check(db, NULL, error);
  bool is_taken = true;
  for (PGresult *result; (result = PQgetResult(db->connection));) {
    is_taken &= check_and_clear(db, result, error);
  }
  return is_taken;
}

// Scrubbing is left to autovacuum.
const vv_db_driver vv_postgres_driver = {"postgres", false,      connect, disconnect,
                                         run,        run_script, NULL};
