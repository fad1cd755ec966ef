#include "service/remote_writer.h"

#include "service/fixture.h"

enum { PID = 77, COMPLETE = true, SCRAPED = false };

// A packet whose payload is one letter, as a fragment.
#define WHOLE(letter) "\x04\xa2\x38\x01" letter

#define TAKE(writer, id, packets, payload, is_complete) \
  take(writer, id, packets, (vv_text){payload, sizeof(payload) - 1}, is_complete)

static void take(vv_remote_writer *writer, uint32_t id, uint16_t packets, vv_text payload,
                 bool is_complete) {
  char chunk[64] = {0};
  memcpy(chunk, &(vv_chunk_header){id, 1, packets}, sizeof(vv_chunk_header));
  memcpy(chunk + sizeof(vv_chunk_header), payload.data, payload.size);
  vv_remote_writer_take(writer, (vv_text){chunk, sizeof chunk}, is_complete);
}

static fixture *open_remote(vv_remote_writer *writer) {
  fixture *test = new_fixture("buffers { size_kb: 64 }", false);
  assert_true(vv_remote_writer_open(writer, &test->store->buffers[1], PID, 0));
  return test;
}

// Each packet's payload, with "!" before one that follows a loss.
static void expect(fixture *test, vv_remote_writer *writer, const char *expected) {
  vv_remote_writer_close(writer);
  read_store(test);
  vv_proto_writer found = {0};
  vv_proto_reader trace = vv_proto_read(vv_proto_written(&test->trace));
  for (read_packet packet; next_packet(&trace, &packet);) {
    assert_int_equal(packet.pid, PID);
    vv_put_raw(&found, "!", packet.follows_loss);
    vv_put_raw(&found, packet.payload.data, packet.payload.size);
  }
  vv_put_raw(&found, "", 1);
  assert_string_equal(found.data, expected);
  vv_proto_free(&found);
  free_fixture(test);
}

TEST(scraped_packets_are_taken_once) {
  vv_remote_writer writer;
  fixture *test = open_remote(&writer);
  TAKE(&writer, 5, 2, WHOLE("a") "\x04\xa2", SCRAPED);
  TAKE(&writer, 5, 3, WHOLE("a") WHOLE("b"), SCRAPED);
  TAKE(&writer, 6, 2, WHOLE("d"), SCRAPED);
  TAKE(&writer, 5, 4, WHOLE("a") WHOLE("b") WHOLE("c"), COMPLETE);
  TAKE(&writer, 5, 4, WHOLE("a") WHOLE("b") WHOLE("c"), COMPLETE);
  TAKE(&writer, 6, 2, WHOLE("d"), SCRAPED);
  expect(test, &writer, "abcd");
}

TEST(a_split_packet_waits_for_its_patch_and_keeps_its_place) {
  const uint16_t first = VV_CHUNK_CONTINUES_ON_NEXT | VV_CHUNK_NEEDS_PATCHING;
  vv_remote_writer writer;
  fixture *test = open_remote(&writer);
  TAKE(&writer, 0, 2 | first, WHOLE("a") "\x07\xa2\x38\0\0\0\0x", COMPLETE);
  TAKE(&writer, 1, 1 | VV_CHUNK_CONTINUES_PREVIOUS | VV_CHUNK_CONTINUES_ON_NEXT, "\x01y", COMPLETE);
  TAKE(&writer, 2, 2 | VV_CHUNK_CONTINUES_PREVIOUS, "\x01z" WHOLE("b"), COMPLETE);
  vv_remote_writer_patch(&writer, 0, 53, (vv_text){"past", 4});
  vv_remote_writer_patch(&writer, 0, 8, (vv_text){"\x83\x80\x80\0", 4});
  vv_remote_writer_patched(&writer, 0);
  assert_int_equal(counter_of(test, VV_PATCHES_APPLIED), 1);
  assert_int_equal(counter_of(test, VV_PATCHES_FAILED), 1);
  expect(test, &writer, "axyzb");
}

TEST(gaps_and_abandoned_packets_are_marked) {
  vv_remote_writer writer;
  fixture *test = open_remote(&writer);
  TAKE(&writer, 0, 2, WHOLE("a") "\xff\xff\xff\x7f", COMPLETE);
  TAKE(&writer, 1, 2 | VV_CHUNK_CONTINUES_ON_NEXT, WHOLE("b") "\x02\xa2\x38", COMPLETE);
  TAKE(&writer, 3, 2 | VV_CHUNK_CONTINUES_PREVIOUS, "\x02\x01x" WHOLE("c"), COMPLETE);
  assert_int_equal(counter_of(test, VV_PACKETS_LOST), 2);
  assert_int_equal(counter_of(test, VV_ABI_VIOLATIONS), 0);
  expect(test, &writer, "a!b!c");
}

TEST(forged_and_malformed_packets_are_left_out) {
  vv_remote_writer writer;
  fixture *test = open_remote(&writer);
  TAKE(&writer, 0, 6, WHOLE("a") "\x02\x50\x01" "\x03\xf8\x04\x01" "\x02\x5a\x09" WHOLE("b") "\x7f", COMPLETE);
  read_store(test);
  assert_int_equal(test->store->header->invalid_packets, 3);
  assert_int_equal(counter_of(test, VV_ABI_VIOLATIONS), 1);
  expect(test, &writer, "ab");
}

TEST(random_chunks_give_only_well_formed_packets) {
  uint64_t seed = 1;
  vv_remote_writer writer;
  fixture *test = open_remote(&writer);
  for (uint32_t id = 0; id < 20000; id++) {
    char payload[56];
    for (size_t i = 0; i < sizeof payload; i++)
      payload[i] = (char)random_below(&seed, id % 2 ? 9 : 256);
    uint16_t packets = (uint16_t)(random_below(&seed, 12) | random_below(&seed, 8) << 10);
    take(&writer, id + random_below(&seed, 3), packets, (vv_text){payload, sizeof payload}, id % 5);
    vv_remote_writer_patch(&writer, id, random_below(&seed, 70), (vv_text){payload, 4});
    for (uint32_t back = 0; back < 3; back++) vv_remote_writer_patched(&writer, id - back);
    if (id % 500 == 0) read_store(test);
  }
  vv_remote_writer_close(&writer);
  vv_proto_reader trace = vv_proto_read(vv_proto_written(&test->trace));
  for (read_packet packet; next_packet(&trace, &packet);) assert_int_equal(packet.sequence, 1);
  assert_true(test->trace.size && !trace.malformed);
  free_fixture(test);
}
