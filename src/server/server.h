// What all threads of one server process share.
#pragma once

#include "field/seal.h"
#include "server/blobs/blobs.h"
#include "server/db/db.h"

typedef struct {
  const char *data;
  const char *database, *s3, *key_file;  // NULL for what lies in `data`
  const char *listen, *tls_certificate, *tls_key;
  const char *proxy_url;    // how users reach a proxy that stands before this server
  const char *perfetto_ui;  // where the dashboard hands traces over to; NULL for the public one
  bool serves;
  int64_t workers;
  int64_t max_package_bytes, max_unpacked_bytes, min_free_bytes;
  int64_t uploads_per_second, reads_per_second;
  int64_t judge_ns, judge_bytes, lease_ns;
  int64_t trace_ttl_ns, log_ttl_ns, aggregate_ttl_ns, audit_ttl_ns, sweep_ns;
} vv_server_settings;

typedef struct {
  vv_public_key public;
  uint8_t secret[crypto_box_SECRETKEYBYTES];
  char public_hex[2 * crypto_box_PUBLICKEYBYTES + 1];
} vv_server_key;

typedef struct {
  vv_server_settings settings;
  vv_server_key key;
  vv_db_pool *pool;
  vv_blobs *blobs;
  struct vv_children *children;
  struct vv_metrics *metrics;
  struct vv_bell *job_bell;
  // Tells the operator of a fault that no caller can mend.
  void (*warn)(const char *format, ...) VV_PRINTF(1);
} vv_server;

// Milliseconds since 1970, as all times in the database are.
int64_t vv_now_ms(void);
