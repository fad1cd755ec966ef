// A producer fills its shared memory with anything. The input is a protobuf message: a field's
// number is that of the page which it overwrites, from 1, and any later field is a commit. What the
// consumer reads must be whole packets, none of which passes for the service's or another
// process's.
#include <unistd.h>

#include "daemon/consumer.h"
#include "fuzz/fuzzer.h"
#include "fuzz/service.h"
#include "wire/config_catalog.h"
#include "wire/fields/packet.h"
#include "wire/shared_memory.h"

enum { PAGES = 4, WRITERS = 2, FIRST_BUFFER = 1 };

#define SOURCE "fuzzed"
#define CONFIG "buffers { size_kb: 64 } data_sources { config { name: '" SOURCE "' } }"

static void call_with(vv_client *producer, vv_call call, vv_proto_writer *arguments, int fd) {
  REQUIRE(vv_client_call(producer, call, vv_proto_written(arguments), fd, VV_WANTS_REPLY));
  vv_proto_free(arguments);
}

static void join(vv_client *producer, int memory) {
  vv_proto_writer arguments = {0};
  vv_put_varint(&arguments, VV_HELLO_PROVIDES_MEMORY, true);
  call_with(producer, VV_CALL_INITIALIZE, &arguments, memory);
  call_with(producer, VV_CALL_GET_COMMANDS, &arguments, -1);
  size_t descriptor = vv_put_begin(&arguments, VV_REGISTER_DESCRIPTOR);
  vv_put_string(&arguments, VV_DESCRIPTOR_NAME, SOURCE);
  vv_put_end(&arguments, descriptor);
  call_with(producer, VV_CALL_REGISTER_SOURCE, &arguments, -1);
  for (int writer = 1; writer <= WRITERS; writer++) {
    vv_put_varint(&arguments, VV_WRITER_ID, writer);
    vv_put_varint(&arguments, VV_WRITER_TARGET_BUFFER, FIRST_BUFFER);
    call_with(producer, VV_CALL_REGISTER_WRITER, &arguments, -1);
  }
}

static void produce(const fuzzed_service *service, vv_text input) {
  vv_client producer;
  int memory = vv_shared_memory_create((size_t)PAGES * VV_SMALLEST_PAGE);
  connect_client(service, VV_PRODUCER_PORT, &producer);
  join(&producer, memory);
  vv_proto_reader steps = vv_proto_read(input);
  for (vv_proto_field step; vv_proto_next(&steps, &step);) {
    if (step.number <= PAGES) {
      REQUIRE(pwrite(memory, step.bytes.data, VV_MIN(step.bytes.size, VV_SMALLEST_PAGE),
                     (off_t)(step.number - 1) * VV_SMALLEST_PAGE) >= 0);
    } else {
      vv_client_call(&producer, VV_CALL_COMMIT, step.bytes, -1, 0);
      catch_up(&producer, VV_PRODUCER_PORT);
    }
  }
  catch_up(&producer, VV_PRODUCER_PORT);
  vv_client_close(&producer);
  close(memory);
}

static void check_identity(vv_text packet) {
  vv_proto_field fields[VV_PACKET_TRUSTED_PID + 1];
  REQUIRE(vv_proto_unpack(packet, fields, VV_LENGTH(fields)));
  REQUIRE(fields[VV_PACKET_SEQUENCE_ID].value != VV_SERVICE_SEQUENCE ||
          !fields[VV_PACKET_TRACK_EVENT].number);
  const vv_proto_field *pid = &fields[VV_PACKET_TRUSTED_PID];
  REQUIRE(!pid->number || pid->value == (uint64_t)getpid());
}

static bool check_packets(vv_trace_sink *sink, vv_text packets, vv_error *error) {
  (void)error;
  vv_proto_reader reader = vv_proto_read(packets);
  for (vv_proto_field packet; vv_proto_next(&reader, &packet);) check_identity(packet.bytes);
  REQUIRE(!reader.malformed);
  sink->size += packets.size;
  return true;
}

static vv_text binary_config(void) {
  static vv_proto_writer config;
  vv_error error;
  REQUIRE(config.size || vv_config_parse(vv_text_of(CONFIG), "config", &vv_config_catalog,
                                         &(vv_warnings){0}, &config, &error));
  return vv_proto_written(&config);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  fuzzed_service service;
  vv_error error;
  vv_trace_sink sink = {.write = check_packets};
  start_service(&service);
  vv_consumer *consumer = vv_consumer_connect(service.sockets[VV_CONSUMER_PORT], &error);
  REQUIRE(consumer && vv_consumer_enable(consumer, binary_config(), -1, &error));
  produce(&service, (vv_text){(const char *)bytes, size});
  REQUIRE(vv_consumer_stop(consumer, &error) && vv_consumer_read(consumer, &sink, &error));
  REQUIRE(sink.size);
  vv_consumer_close(consumer);
  vv_host_destroy(service.host);
  return 0;
}
