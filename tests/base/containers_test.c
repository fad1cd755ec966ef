#include "base/buffer.h"
#include "base/keyset.h"
#include "base/map.h"
#include "base/parallel.h"
#include "support/unit_test.h"

TEST(map_agrees_with_an_array_under_random_puts_and_takes) {
  enum { KEYS = 500 };
  uint32_t expected[KEYS];
  memset(expected, 0xff, sizeof expected);
  vv_map map = {0};
  uint64_t seed = 1;
  for (uint32_t step = 0; step < 50000; step++) {
    uint32_t key = random_below(&seed, KEYS);
    assert_int_equal(vv_map_get(&map, (uint64_t)key << 40), expected[key]);
    if (random_below(&seed, 2)) {
      vv_map_put(&map, (uint64_t)key << 40, expected[key] = step);
    } else {
      assert_int_equal(vv_map_take(&map, (uint64_t)key << 40), expected[key]);
      expected[key] = VV_NONE;
    }
  }
  vv_map_free(&map);
}

TEST(keyset_numbers_keys_in_order_of_first_sight) {
  vv_keyset set = {0};
  assert_int_equal(vv_keyset_find(&set, (vv_key){0}), VV_NONE);
  for (uint32_t i = 0; i < 2000; i++) {
    assert_int_equal(vv_keyset_add(&set, (vv_key){7, 7, i % 1000}), i % 1000);
  }
  assert_int_equal(vv_keyset_find(&set, (vv_key){7, 7, 999}), 999);
  assert_int_equal(vv_keyset_find(&set, (vv_key){7, 8, 999}), VV_NONE);
  vv_keyset_free(&set);
}

TEST(buffer_printf_grows_to_fit) {
  vv_buffer buffer = {0};
  vv_buffer_printf(&buffer, "%s", "a");
  vv_buffer_printf(&buffer, "%1000d", 7);
  assert_int_equal(strlen(vv_buffer_string(&buffer)), 1001);
  assert_int_equal(buffer.items[1000], '7');
  vv_vec_free(&buffer);
}

static bool exhaust_the_second_worker(void *context, unsigned worker, vv_error *error) {
  (void)error;
  if (worker == 1) free(vv_alloc(SIZE_MAX / 2, 4));
  ((bool *)context)[worker] = true;
  return true;
}

TEST(running_out_of_memory_on_a_worker_is_an_error_for_the_caller) {
  bool finished[3] = {0};
  vv_error error;
  assert_false(vv_parallel(3, exhaust_the_second_worker, finished, &error));
  assert_string_equal(error.message, "out of memory");
  assert_true(finished[0] && !finished[1] && finished[2]);
}
