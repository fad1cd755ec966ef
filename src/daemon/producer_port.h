// A producer at the other end of a socket.
#pragma once

#include "daemon/connection.h"
#include "daemon/producer_memory.h"

typedef struct {
  vv_connection connection;
  vv_producer producer;  // joins the service with InitializeConnection
  vv_producer_memory memory;
  uint32_t id;
  char name[1024], alias[128], sdk_version[128];
  size_t size_hint, page_size_hint;
  bool is_scraped, knows_its_memory;
  size_t source_count, descriptor_bytes;

  vv_request commands;
  vv_proto_writer flush;  // the instances of the flush that is about to be sent
  uint64_t flush_id;
} vv_producer_port;

typedef struct {
  vv_data_source source;
  vv_proto_writer descriptor;
  uint64_t id;
  bool acknowledges_start;
  char name[];
} vv_remote_source;

// NULL for a producer that is built in.
vv_producer_port *vv_producer_port_of(const vv_producer *producer);

// How the service core reaches such a producer.
extern const vv_producer_calls vv_remote_producer_calls;

// Sends the flush that has been gathered, if any.
void vv_producer_port_send_flush(vv_producer_port *port);
