// A producer and a consumer talk to the service. The input is a protobuf message: field N holds the
// arguments of call N - 1, and any later field holds bytes to send to the producers' socket as they
// are.
#include "fuzz/fuzzer.h"
#include "fuzz/service.h"

enum { LARGEST_BUFFERS = 16 << 20 };

// The service trusts its own user with files and memory, and a fuzzer should take neither.
static bool is_greedy(vv_text arguments) {
  static vv_config config;
  vv_proto_field fields[VV_ENABLE_CONFIG + 1];
  vv_error error;
  vv_proto_unpack(arguments, fields, VV_LENGTH(fields));
  if (!vv_config_decode(&config, fields[VV_ENABLE_CONFIG].bytes, &error)) return false;
  uint64_t size = 0;
  for (size_t i = 0; i < config.buffer_count; i++) size += config.buffers[i].size;
  return config.output_path.size || size > LARGEST_BUFFERS;
}

static void take_step(vv_client clients[2], const vv_proto_field *step) {
  vv_call call = (vv_call)VV_MIN(step->number - 1, VV_CALL_COUNT);
  vv_port port = call == VV_CALL_COUNT ? VV_PRODUCER_PORT : vv_call_port(call);
  if (call == VV_CALL_COUNT) {
    send(clients[port].socket, step->bytes.data, step->bytes.size, MSG_NOSIGNAL | MSG_DONTWAIT);
  } else if (call != VV_CALL_ENABLE || !is_greedy(step->bytes)) {
    vv_client_call(&clients[port], call, step->bytes, -1, VV_WANTS_REPLY);
    catch_up(&clients[port], port);
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  fuzzed_service service;
  vv_client clients[2];
  start_service(&service);
  connect_client(&service, VV_PRODUCER_PORT, &clients[VV_PRODUCER_PORT]);
  connect_client(&service, VV_CONSUMER_PORT, &clients[VV_CONSUMER_PORT]);
  vv_proto_reader steps = vv_proto_read((vv_text){(const char *)bytes, size});
  for (vv_proto_field step; vv_proto_next(&steps, &step);) take_step(clients, &step);
  vv_client_close(&clients[VV_PRODUCER_PORT]);
  vv_client_close(&clients[VV_CONSUMER_PORT]);
  vv_host_destroy(service.host);
  return 0;
}
