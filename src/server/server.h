// What all threads of one server process share.
#pragma once

#include "field/files.h"
#include "field/ledger.h"
#include "server/access/tokens.h"
#include "server/blobs/blobs.h"
#include "server/db/db.h"

typedef enum { VV_TTL_TRACE, VV_TTL_LOG, VV_TTL_AGGREGATE, VV_TTL_AUDIT, VV_TTL_COUNT } vv_ttl;

// The calls that are handled at once, of uploads and of all others.
enum { VV_CALLS_AT_ONCE = 8 };

typedef struct {
  const char *data;
  const char *database, *s3, *key_file;  // NULL for what lies in `data`
  const char *listen, *tls_certificate, *tls_key;
  const char *proxy_url;    // how users reach a proxy that stands before this server
  const char *perfetto_ui;  // where the dashboard hands traces over to; NULL for the public one
  int64_t workers;
  int64_t max_package_bytes, max_unpacked_bytes, min_free_bytes;
  int64_t uploads_per_second, address_uploads_per_second, reads_per_second;
  int64_t device_packages_per_day;
  int64_t judge_ms, judge_bytes, lease_ms, sweep_ms;
  int64_t ttl_ms[VV_TTL_COUNT];  // 0 keeps what the database has
} vv_server_settings;

typedef struct {
  vv_server_settings settings;
  vv_id database_id;
  vv_db_pool *pool;
  vv_blobs *blobs;
  struct vv_children *children;
  struct vv_index *index;  // NULL in a process that only works
  struct vv_metrics *metrics;
  struct vv_workers *workers;
  vv_path key_file;
  vv_path scratch;  // a folder for files that have no name
  int presence;     // that folder, with a shared lock that keeps the data from being moved
  // Tells the operator of a fault that no caller can mend.
  void (*warn)(const char *format, ...) VV_PRINTF(1);
} vv_server;

// The tokens that a first start makes, by scope. They are empty on any other.
typedef struct {
  vv_secret upload, read, admin;
} vv_first_tokens;

// Takes a server with only `settings`, `children` and `warn` set. Close it even if this fails.
// With no `tokens`, it refuses to be the first start.
bool vv_server_open(vv_server *server, vv_first_tokens *tokens, vv_error *error);
void vv_server_close(vv_server *server);

// The database alone.
vv_db_pool *vv_server_open_database(const vv_server_settings *settings, size_t connections,
                                    vv_error *error);
// For a command that must not make one.
bool vv_server_expect_database(const vv_server_settings *settings, vv_error *error);

// Milliseconds since 1970, as all times in the database are.
int64_t vv_now_ms(void);
