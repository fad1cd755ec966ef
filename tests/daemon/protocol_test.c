#include <unistd.h>

#include "support/unit_test.h"
#include "wire/ipc.h"
#include "wire/shared_memory.h"

TEST(the_usual_sockets_are_those_of_perfetto) {
  assert_string_equal(vv_socket_choose(VV_PRODUCER_PORT, NULL, true),
                      "/run/perfetto/traced-producer.sock");
  assert_string_equal(vv_socket_choose(VV_CONSUMER_PORT, "", true),
                      "/run/perfetto/traced-consumer.sock");
  assert_string_equal(vv_socket_choose(VV_PRODUCER_PORT, "", false), "/tmp/perfetto-producer");
  assert_string_equal(vv_socket_choose(VV_CONSUMER_PORT, NULL, false), "/tmp/perfetto-consumer");
  assert_string_equal(vv_socket_choose(VV_CONSUMER_PORT, "@mine", true), "@mine");
}

TEST(a_path_that_does_not_fit_is_not_cut_short) {
  struct sockaddr_un address;
  char path[sizeof address.sun_path + 1] = {0};
  memset(path, 'a', sizeof path - 2);
  assert_int_equal(vv_socket_address(path, &address), sizeof address);
  path[sizeof path - 2] = 'a';
  assert_int_equal(vv_socket_address(path, &address), 0);
  assert_int_equal(vv_socket_address("@ab", &address), sizeof address.sun_family + 3);
  assert_memory_equal(address.sun_path, "\0ab", 3);
}

TEST(the_names_of_the_calls_are_in_step_with_their_list) {
  assert_string_equal(vv_call_name(VV_CALL_UPDATE_SOURCE), "UpdateDataSource");
  assert_string_equal(vv_call_name(VV_CALL_ENABLE), "EnableTracing");
  assert_string_equal(vv_call_name(VV_CALL_COUNT - 1), "VivaceQueryMatches");
}

TEST(frames_arrive_whole_however_the_stream_is_cut) {
  static char payload[VV_MAX_PAYLOAD_SIZE];
  const size_t sizes[] = {0, 1, 127, 128, 20000, sizeof payload, 3, sizeof payload, 5};
  vv_proto_writer stream = {0};
  for (size_t i = 0; i < VV_LENGTH(sizes); i++) {
    memset(payload, (int)i, sizes[i]);
    vv_frame_head head =
        vv_frame_head_of(i, VV_FRAME_INVOKE, vv_text_of(""), VV_INVOKE_ARGUMENTS, sizes[i]);
    vv_put_raw(&stream, head.bytes, head.size);
    vv_put_raw(&stream, payload, sizes[i]);
  }
  int ends[2];
  assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
  vv_inbox inbox = {.passed_fd = -1};
  uint64_t seed = 1;
  size_t sent = 0, received = 0;
  while (received < VV_LENGTH(sizes)) {
    size_t piece = random_below(&seed, random_below(&seed, 2) ? 5 : 9000);
    sent += (size_t)write(ends[0], stream.data + sent, VV_MIN(piece, stream.size - sent));
    assert_true(vv_inbox_receive(&inbox, ends[1]));
    for (vv_frame frame; vv_inbox_next(&inbox, &frame); received++) {
      memset(payload, (int)received, sizes[received]);
      assert_int_equal(frame.request_id, received);
      assert_true(vv_text_equal(frame.fields[VV_INVOKE_ARGUMENTS].bytes,
                                (vv_text){payload, sizes[received]}));
    }
  }
  close(ends[0]);
  assert_false(vv_inbox_receive(&inbox, ends[1]));
  vv_inbox_free(&inbox);
  vv_proto_free(&stream);
}

TEST(a_page_is_undivided_again_when_its_last_chunk_is_free) {
  vv_shared_memory memory;
  int fd = vv_shared_memory_create(64 << 10);
  assert_int_not_equal(ftruncate(fd, 0), 0);
  assert_false(vv_shared_memory_map(&memory, fd, 12 << 10));
  assert_true(vv_shared_memory_map(&memory, fd, 8 << 10));
  _Atomic uint32_t *word = vv_page_word(&memory, 3);
  *word = 4u << VV_PAGE_LAYOUT_SHIFT | VV_CHUNK_COMPLETE << 12 | VV_CHUNK_COMPLETE;
  assert_int_equal(vv_page_chunk_count(*word), 7);
  assert_int_equal(vv_page_chunk_size(&memory, 7), 1168);
  vv_page_free_chunk(&memory, 3, 6, 1168);
  assert_int_equal(*word, 4u << VV_PAGE_LAYOUT_SHIFT | VV_CHUNK_COMPLETE);
  vv_page_free_chunk(&memory, 3, 0, 1168);
  assert_int_equal(*word, 0);
  vv_shared_memory_unmap(&memory);
}
