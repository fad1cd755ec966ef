#include "compare/run_methods.h"

#include "wire/proto_writer.h"

enum { ON_MAIN_THREAD = 1, COUNTS_RESUMES = 2, MARK_SHIFT = 2 };
enum { NUMBERS = 4 + VV_MEASURE_COUNT };

// Each value is one more, so that what is not known takes one byte.
void vv_run_methods_add(vv_run_methods *methods, const vv_method_sample *sample) {
  vv_buffer *bytes = &methods->bytes;
  vv_vec_reserve(bytes, NUMBERS * VV_MAX_VARINT_SIZE);
  uint8_t *at = (uint8_t *)bytes->items + bytes->count;
  at = vv_encode_varint(at, sample->process);
  at = vv_encode_varint(at, sample->name);
  at = vv_encode_varint(at, (uint64_t)sample->waits);
  at = vv_encode_varint(at, sample->longest_wait << MARK_SHIFT |
                                sample->on_main_thread * ON_MAIN_THREAD |
                                sample->counts_resumes * COUNTS_RESUMES);
  for (vv_measure measure = 0; measure < VV_MEASURE_COUNT; measure++) {
    int64_t value = sample->values[measure];
    at = vv_encode_varint(at, value == VV_NOT_KNOWN ? 0 : (uint64_t)value + 1);
  }
  bytes->count = (size_t)((char *)at - bytes->items);
  methods->count++;
}

void vv_run_methods_free(vv_run_methods *methods) {
  vv_vec_free(&methods->bytes);
  methods->count = 0;
}

VV_INLINE uint64_t next_number(vv_proto_reader *reader) {
  uint64_t number = 0;
  vv_proto_varint(reader, &number);
  return number;
}

bool vv_next_method(vv_method_cursor *cursor) {
  const vv_run_methods *methods = cursor->methods;
  vv_method_sample *sample = &cursor->method;
  if (cursor->offset == methods->bytes.count) return false;
  vv_proto_reader reader =
      vv_proto_read(vv_text_skip(vv_buffer_text(&methods->bytes), cursor->offset));
  sample->process = (vv_string)next_number(&reader);
  if (sample->process == methods->renamed_process) sample->process = methods->new_name;
  sample->name = (vv_string)next_number(&reader);
  sample->waits = (int64_t)next_number(&reader);
  uint64_t flags = next_number(&reader);
  sample->longest_wait = (uint8_t)(flags >> MARK_SHIFT);
  sample->on_main_thread = flags & ON_MAIN_THREAD;
  sample->counts_resumes = flags & COUNTS_RESUMES;
  for (vv_measure measure = 0; measure < VV_MEASURE_COUNT; measure++) {
    uint64_t number = next_number(&reader);
    sample->values[measure] = number ? (int64_t)(number - 1) : VV_NOT_KNOWN;
  }
  cursor->offset = (size_t)((const char *)reader.at - methods->bytes.items);
  return true;
}
