// A real service on private sockets, for the targets that talk to one.
#pragma once

#include "daemon/host.h"
#include "wire/ipc.h"

typedef struct {
  vv_host *host;
  char sockets[2][48];  // by port
} fuzzed_service;

void start_service(fuzzed_service *service);
void connect_client(const fuzzed_service *service, vv_port port, vv_client *client);

// Waits until the service has dealt with the client's calls, or holds them back, or has dropped it.
void catch_up(vv_client *client, vv_port port);
