#include "service/fixture.h"

enum { WRITERS = 5, PACKETS = 4000, LARGEST = 20000 };

// Its number, and then bytes that follow from it.
static vv_text payload_of(uint32_t number) {
  static char bytes[LARGEST + 4];
  uint64_t seed = number;
  uint32_t size = random_below(&seed, random_below(&seed, 30) ? 130 : LARGEST);
  memcpy(bytes, &number, 4);
  for (uint32_t i = 0; i < size; i++) bytes[4 + i] = (char)(number + i);
  return (vv_text){bytes, 4 + size};
}

static bool write_numbered(vv_chunk_writer *writer, uint32_t number) {
  vv_text payload = payload_of(number);
  uint8_t head[8];
  uint8_t *end = vv_encode_varint(head, VV_TAG(PAYLOAD_FIELD, VV_WIRE_BYTES));
  end = vv_encode_varint(end, payload.size);
  return vv_chunk_write(writer, vv_text_between((char *)head, (char *)end), payload);
}

static void open_writers(fixture *test, vv_chunk_writer *writers) {
  for (int i = 0; i < WRITERS; i++) {
    assert_true(vv_chunk_writer_open(&writers[i], &test->store->buffers[1].source));
  }
}

TEST(a_drained_buffer_gives_exactly_what_it_accepted) {
  for (uint64_t round = 0; round < 10; round++) {
    uint64_t seed = round;
    fixture *test = new_fixture("buffers { size_kb: 16 }", true);
    vv_chunk_writer writers[WRITERS];
    open_writers(test, writers);
    bool accepted[WRITERS][PACKETS];
    uint32_t written[WRITERS] = {0}, read[WRITERS] = {0}, refused = 0;
    for (int i = 0; i < PACKETS; i++) {
      uint32_t who = random_below(&seed, WRITERS), number = written[who]++;
      refused += !(accepted[who][number] = write_numbered(&writers[who], number));
      if (!random_below(&seed, 40)) read_store(test);
    }
    read_store(test);
    assert_in_range(refused, 1, PACKETS / 2);

    vv_proto_reader trace = vv_proto_read(vv_proto_written(&test->trace));
    uint32_t count = 0;
    for (read_packet packet; next_packet(&trace, &packet); count++) {
      uint32_t who = packet.sequence - writers[0].sequence, first = read[who];
      while (!accepted[who][read[who]]) read[who]++;
      assert_int_equal(packet.follows_loss, read[who] != first);
      assert_true(vv_text_equal(packet.payload, payload_of(read[who]++)));
    }
    assert_int_equal(count, PACKETS - refused);
    free_fixture(test);
  }
}

TEST(a_ring_gives_each_writers_latest_packets_with_no_gap) {
  for (uint64_t round = 0; round < 10; round++) {
    uint64_t seed = round;
    fixture *test = new_fixture("buffers { size_kb: 200 }", false);
    vv_chunk_writer writers[WRITERS];
    open_writers(test, writers);
    uint32_t written[WRITERS] = {0}, next[WRITERS] = {0};
    for (int i = 0; i < 2 * PACKETS; i++) {
      uint32_t who = random_below(&seed, 1 + random_below(&seed, 1 + random_below(&seed, WRITERS)));
      assert_true(write_numbered(&writers[who], written[who]++));
    }
    for (int who = 0; who < WRITERS; who++)
      assert_true(write_numbered(&writers[who], written[who]++));
    read_store(test);
    assert_true(counter_of(test, VV_CHUNKS_OVERWRITTEN) && test->trace.size > 100000);

    vv_proto_reader trace = vv_proto_read(vv_proto_written(&test->trace));
    for (read_packet packet; next_packet(&trace, &packet);) {
      uint32_t who = packet.sequence - writers[0].sequence;
      if (!next[who]) next[who] = vv_load32(packet.payload.data);
      assert_true(vv_text_equal(packet.payload, payload_of(next[who]++)));
    }
    assert_memory_equal(next, written, sizeof next);
    free_fixture(test);
  }
}
