#include "fuzz/service.h"

#include <unistd.h>

#include "base/system.h"
#include "fuzz/fuzzer.h"

enum { CONNECT_MS = 60000, CATCH_UP_MS = 20 };

void start_service(fuzzed_service *service) {
  for (vv_port port = VV_PRODUCER_PORT; port <= VV_CONSUMER_PORT; port++) {
    snprintf(service->sockets[port], sizeof service->sockets[port], "@vivace-fuzz-%d-%d", getpid(),
             port);
  }
  vv_host_options options = {.producer_socket = service->sockets[VV_PRODUCER_PORT],
                             .consumer_socket = service->sockets[VV_CONSUMER_PORT]};
  vv_error error;
  service->host = vv_host_create(&options, &error);
  REQUIRE(service->host && vv_host_start(service->host, &error));
}

void connect_client(const fuzzed_service *service, vv_port port, vv_client *client) {
  vv_error error;
  REQUIRE(vv_client_open(client, port, service->sockets[port],
                         vv_awake_time() + CONNECT_MS * VV_NS_PER_MS, &error));
}

void catch_up(vv_client *client, vv_port port) {
  vv_call harmless = port == VV_PRODUCER_PORT ? VV_CALL_SYNC : VV_CALL_QUERY_CAPABILITIES;
  uint64_t deadline = vv_awake_time() + CATCH_UP_MS * VV_NS_PER_MS;
  if (!vv_client_call(client, harmless, (vv_text){0}, -1, VV_WANTS_REPLY)) return;
  while (vv_awake_time() < deadline) {
    vv_client_wait(client, deadline);
    if (!vv_inbox_receive(&client->inbox, client->socket)) return;
    for (vv_reply reply; vv_client_next(client, &reply);) {
      if (reply.call == harmless) return;
    }
  }
}
