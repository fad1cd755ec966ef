// Made-up pages, for the entries and events that a running kernel cannot be made to write.
#include "probes/ftrace/events.h"
#include "probes/kernel/bundle_rows.h"
#include "support/unit_test.h"
#include "wire/fields/packet.h"

enum { BINDER = 700, SUSPEND = 701, CUSTOM = 702, TID = 42 };
enum { PADDING = 29, LONG_DELTA = 30, ABSOLUTE_TIME = 31 };

#define FORMAT(name, id, fields)                                                 \
  "name: " name "\nID: " id                                                      \
  "\nformat:\n"                                                                  \
  "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"         \
  "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"         \
  "\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n" \
  "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n" fields "\nprint fmt: \"\"\n"

typedef struct {
  vv_ftrace_events events;
  vv_bundler *bundler;
  vv_bundled_cpu cpu;
  uint32_t page[1024];
  size_t words;
} fixture;

static fixture set_up(void) {
  fixture self = {.events.formats = tep_alloc(), .page = {1000}, .words = 4};
  self.bundler = vv_alloc(1, sizeof *self.bundler);
  self.events.addresses.constants = strdup("0xffffffff81000010 : \"machine_suspend\"\n");
  assert_true(
      vv_ftrace_events_learn(&self.events, "binder",
                             FORMAT("binder_transaction", "700",
                                    "\tfield:int debug_id;\toffset:8;\tsize:4;\tsigned:1;\n"
                                    "\tfield:unsigned int code;\toffset:12;\tsize:4;\tsigned:0;\n"
                                    "\tfield:int to_proc;\toffset:16;\tsize:4;\tsigned:1;\n")));
  assert_true(vv_ftrace_events_learn(
      &self.events, "power",
      FORMAT("suspend_resume", "701",
             "\tfield:const char * action;\toffset:8;\tsize:8;\tsigned:0;\n")));
  assert_true(vv_ftrace_events_learn(
      &self.events, "driver",
      FORMAT("custom", "702",
             "\tfield:void * object;\toffset:8;\tsize:8;\tsigned:0;\n"
             "\tfield:__data_loc char[] label;\toffset:16;\tsize:4;\tsigned:0;\n"
             "\tfield:short levels[2];\toffset:20;\tsize:4;\tsigned:1;\n")));
  return self;
}

static void tear_down(fixture *self) {
  vv_bundler_free(self->bundler);
  vv_ftrace_events_free(&self->events);
}

static void add_words(fixture *self, const uint32_t *words, size_t size) {
  memcpy(self->page + self->words, words, size);
  self->words += size / 4;
  self->page[2] += size;
}

#define ADD(self, type, delta, ...)                                           \
  add_words(self, (uint32_t[]){(type) | (uint32_t)(delta) << 5, __VA_ARGS__}, \
            sizeof((uint32_t[]){0, __VA_ARGS__}))

// With no writer, the last packet stays in the bundler.
static vv_text bundle_of(fixture *self) {
  vv_bundler_begin(self->bundler, &self->cpu);
  vv_ftrace_write_page(&self->events, self->bundler,
                       (vv_text){(char *)self->page, sizeof self->page});
  vv_bundler_end(self->bundler);
  return vv_proto_find(vv_proto_written(&self->bundler->packet), VV_PACKET_FTRACE_EVENTS).bytes;
}

static vv_text nth(vv_text message, uint32_t number, int index) {
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number == number && !index--) return field.bytes;
  }
  return (vv_text){0};
}

static uint64_t time_of(vv_text bundle, int index) {
  return vv_proto_find(nth(bundle, VV_BUNDLE_EVENT, index), VV_FTRACE_TIMESTAMP).value;
}

TEST(every_kind_of_entry_keeps_the_time_right) {
  fixture self = set_up();
  ADD(&self, 5, 7, BINDER, TID, 1, 2, 3);
  ADD(&self, LONG_DELTA, 5, 2);
  ADD(&self, 0, 1, 24, BINDER, TID, 1, 2, 3);
  ADD(&self, PADDING, 1, 12, 0, 0);
  ADD(&self, 2, 10, 999, TID);
  ADD(&self, 5, 100, BINDER, TID, 1, 2, 3);
  ADD(&self, ABSOLUTE_TIME, 9, 64);
  ADD(&self, 5, 0, BINDER, TID, 1, 2, 3);
  ADD(&self, PADDING, 0, 0, 5, BINDER, TID, 1, 2, 3);
  vv_text bundle = bundle_of(&self);
  assert_int_equal(time_of(bundle, 0), 1007);
  assert_int_equal(time_of(bundle, 1), 1013 + (2ull << 27));
  assert_int_equal(time_of(bundle, 2), 1124 + (2ull << 27));
  assert_int_equal(time_of(bundle, 3), 9 + (64ull << 27));
  assert_null(nth(bundle, VV_BUNDLE_EVENT, 4).data);
  assert_false(vv_proto_find(bundle, VV_BUNDLE_LOST_EVENTS).value);
  tear_down(&self);
}

TEST(fields_are_found_by_name_and_constant_strings_by_address) {
  fixture self = set_up();
  self.page[2] = 1u << 31;
  ADD(&self, 5, 0, BINDER, TID, 11, 0xffffffff, (uint32_t)-1);
  ADD(&self, 4, 0, SUSPEND, TID, 0x81000010, 0xffffffff);
  vv_text bundle = bundle_of(&self), event = nth(bundle, VV_BUNDLE_EVENT, 0);
  vv_text binder = vv_proto_find(event, VV_FTRACE_BINDER_TRANSACTION).bytes;
  assert_true(vv_proto_find(bundle, VV_BUNDLE_LOST_EVENTS).value);
  assert_int_equal(vv_proto_find(event, VV_FTRACE_PID).value, TID);
  assert_int_equal(vv_proto_find(binder, VV_BINDER_DEBUG_ID).value, 11);
  assert_int_equal(vv_proto_find(binder, VV_BINDER_CODE).value, UINT32_MAX);
  assert_int_equal(vv_proto_find(binder, VV_BINDER_TO_PROC).value, UINT64_MAX);
  assert_false(vv_proto_find(binder, VV_BINDER_FLAGS).number);
  assert_true(vv_text_ends(nth(bundle, VV_BUNDLE_EVENT, 1), "\x0a\x0fmachine_suspend"));
  tear_down(&self);
}

TEST(any_other_event_keeps_its_names_and_hides_its_pointers) {
  fixture self = set_up();
  ADD(&self, 7, 0, CUSTOM, TID, 0x81000010, 0xffffffff, 4 << 16 | 24, 0x0002fffe, 0x636261);
  vv_text event = vv_proto_find(nth(bundle_of(&self), VV_BUNDLE_EVENT, 0), VV_FTRACE_GENERIC).bytes;
  assert_true(vv_text_is(vv_proto_find(event, VV_GENERIC_EVENT_NAME).bytes, "custom"));
  uint64_t pointer = vv_proto_find(nth(event, VV_GENERIC_FIELD, 0), VV_GENERIC_FIELD_UINT).value;
  assert_true(pointer <= UINT32_MAX && pointer != 0x81000010);
  vv_text label = nth(event, VV_GENERIC_FIELD, 1), level = nth(event, VV_GENERIC_FIELD, 2);
  assert_true(vv_text_is(vv_proto_find(label, VV_GENERIC_FIELD_TEXT).bytes, "abc"));
  assert_true(vv_text_is(vv_proto_find(level, VV_GENERIC_FIELD_NAME).bytes, "levels[0]"));
  assert_int_equal(vv_proto_find(level, VV_GENERIC_FIELD_INT).value, (uint64_t)-2);
  tear_down(&self);
}

TEST(an_array_of_any_length_has_elements_of_its_type) {
  fixture self = set_up();
  assert_true(vv_ftrace_events_learn(
      &self.events, "driver",
      FORMAT("arrays", "703",
             "\tfield:__data_loc unsigned int[] counts;\toffset:8;\tsize:4;\tsigned:0;\n"
             "\tfield:__data_loc cpumask_t cpus;\toffset:12;\tsize:4;\tsigned:0;\n"
             "\tfield:u32 tail[];\toffset:28;\tsize:0;\tsigned:0;\n")));
  ADD(&self, 8, 0, 703, TID, 4 << 16 | 16, 8 << 16 | 20, 1000, 2000, 0, 3000);
  vv_text event = vv_proto_find(nth(bundle_of(&self), VV_BUNDLE_EVENT, 0), VV_FTRACE_GENERIC).bytes;
  const char *const names[] = {"counts[0]", "cpus[0]", "tail[0]"};
  for (int i = 0; i < 3; i++) {
    vv_text field = nth(event, VV_GENERIC_FIELD, i);
    assert_true(vv_text_is(vv_proto_find(field, VV_GENERIC_FIELD_NAME).bytes, names[i]));
    assert_int_equal(vv_proto_find(field, VV_GENERIC_FIELD_UINT).value, 1000 * (i + 1));
  }
  assert_null(nth(event, VV_GENERIC_FIELD, 3).data);
  tear_down(&self);
}

TEST(a_switch_that_the_kernel_left_out_is_inferred_unless_the_cpu_was_idle) {
  fixture self = set_up();
  const char comm[VV_COMM_SIZE] = "task";
  const vv_kernel_task idle = {0, 120, comm}, unreported = {5, 120, comm}, app = {6, 120, comm};
  vv_bundler_begin(self.bundler, &self.cpu);
  vv_bundle_switch(self.bundler, 10, &app, 0, &unreported);
  vv_bundle_switch(self.bundler, 50, &app, 2, &idle);
  vv_bundle_switch(self.bundler, 90, &app, 2, &idle);
  vv_bundler_end(self.bundler);
  vv_text bundle = nth(vv_proto_written(&self.bundler->packet), VV_PACKET_FTRACE_EVENTS, 0);
  vv_text arrays = nth(bundle, VV_BUNDLE_COMPACT_SCHED, 0);
  assert_true(vv_text_is(nth(arrays, VV_COMPACT_SWITCH_TIMESTAMP, 0), "\x0b\x27"));
  assert_true(vv_text_equal(nth(arrays, VV_COMPACT_SWITCH_NEXT_PID, 0), (vv_text){"\6\0", 2}));
  assert_true(vv_text_ends(nth(bundle, VV_BUNDLE_EVENT, 1), VV_INFERRED_SWITCH));
  assert_int_equal(time_of(bundle, 2), 90);
  tear_down(&self);
}

TEST(a_damaged_page_gives_a_well_formed_bundle) {
  fixture self = set_up();
  uint64_t seed = 1;
  for (int round = 0; round < 3000; round++) {
    self.words = 4;
    self.page[2] = 0;
    for (int i = 0; i < 20; i++) ADD(&self, 7, 1, BINDER + i % 3, TID, 1, 2, 4 << 16 | 24, 4, 5);
    for (int i = 0; i < 8; i++) {
      ((uint8_t *)self.page)[random_below(&seed, self.words * 4)] = random_below(&seed, 256);
    }
    vv_proto_field fields[1];
    assert_true(vv_proto_unpack(bundle_of(&self), fields, 1));
  }
  tear_down(&self);
}
