#include "wire/proto_writer.h"

#include "support/unit_test.h"

TEST(scalars_have_their_standard_encodings) {
  vv_proto_writer writer = {0};
  vv_put_varint(&writer, 1, 150);
  vv_put_sint(&writer, 2, -2);
  vv_put_string(&writer, 3, "hi");
  vv_put_string(&writer, 3, NULL);
  vv_put_float(&writer, 16, 1.0f);
  vv_put_double(&writer, 4, -2.0);
  const char expected[] =
      "\x08\x96\x01\x10\x03\x1a\x02hi\x85\x01\0\0\x80\x3f\x21\0\0\0\0\0\0\0\xc0";
  assert_int_equal(writer.size, sizeof expected - 1);
  assert_memory_equal(writer.data, expected, writer.size);
  vv_proto_free(&writer);
}

TEST(nested_messages_of_any_size_read_back) {
  static char text[20000];
  memset(text, 'x', sizeof text);
  for (size_t size = 0; size < sizeof text; size += size < 140 || size > 16370 ? 1 : 541) {
    vv_proto_writer writer = {0};
    size_t outer = vv_put_begin(&writer, 1), inner = vv_put_begin(&writer, 2);
    vv_put_bytes(&writer, 3, text, size);
    vv_put_end(&writer, inner);
    vv_put_varint(&writer, 1, UINT64_MAX);
    vv_put_end(&writer, outer);

    vv_proto_field fields[4];
    assert_true(vv_proto_unpack(vv_proto_written(&writer), fields, 4));
    assert_true(vv_proto_unpack(fields[1].bytes, fields, 4));
    assert_int_equal(fields[1].value, UINT64_MAX);
    assert_true(vv_proto_unpack(fields[2].bytes, fields, 4));
    assert_true(vv_text_equal(fields[3].bytes, (vv_text){text, size}));
    vv_proto_free(&writer);
  }
}

TEST(a_fixed_writer_fails_exactly_when_it_is_too_small) {
  char text[130] = {0};
  for (size_t capacity = 1; capacity < 140; capacity++) {
    uint8_t memory[capacity];
    vv_proto_writer writer = vv_proto_into(memory, capacity);
    size_t message = vv_put_begin(&writer, 1);
    vv_put_bytes(&writer, 1, text, sizeof text);
    vv_put_end(&writer, message);
    assert_int_equal(writer.failed, capacity < 136);
  }
}
