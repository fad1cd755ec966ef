// The public functions that name things: categories, events, keys, flows and threads.
#include <errno.h>

#include "sdk/entry.h"
#include "sdk/stream.h"

void vv_category_register(vv_category *category, const char *name, const char *description,
                          const char *const *tags) {
  VV_FORWARD(category_register, category, name, description, tags);
  vv_sdk_lock();
  vv_categories_add(category, name, description, tags);
  vv_sdk_unlock();
}

void vv_category_unregister(vv_category *category) {
  VV_FORWARD(category_unregister, category);
  vv_sdk_lock();
  vv_categories_remove(category);
  vv_sdk_unlock();
}

bool vv_observe_categories(void (*changed)(void *context), void *context) {
  VV_FORWARD(observe_categories, changed, context);
  atomic_store(&vv_calls_back, true);
  vv_sdk_lock();
  bool added = vv_categories_observe(changed, context);
  vv_sdk_unlock();
  return added;
}

vv_name vv_name_register(const vv_category *category, const char *name) {
  VV_FORWARD(name_register, category, name);
  return category->name ? vv_names_add(VV_NAME_EVENT, category->name, name, NULL) : 0;
}

vv_name vv_counter_register(const vv_category *category, const char *name, const char *unit) {
  VV_FORWARD(counter_register, category, name, unit);
  return category->name ? vv_names_add(VV_NAME_COUNTER, category->name, name, unit) : 0;
}

vv_key vv_key_register(const char *key) {
  VV_FORWARD(key_register, key);
  return vv_names_key(key);
}

uint64_t vv_flow_token(void) {
  // Far above the ids that apps count out for themselves.
  static _Atomic uint64_t next_token = 1ull << 62;
  VV_FORWARD(flow_token);
  return atomic_fetch_add_explicit(&next_token, 1, memory_order_relaxed);
}

// The thread describes itself again at once if it is in a trace, since it may have no more events.
static void change_thread(const char *name, bool is_main) {
  int saved_errno = errno;
  vv_thread *thread = vv_thread_enter();
  if (thread) {
    vv_thread *outer = thread->outer;
    if (name) {
      size_t size = strnlen(name, VV_MAX_LABEL - 1);
      while (size && (name[size] & 0xc0) == 0x80) size--;
      memcpy(outer->name, name, size);
      outer->name[size] = '\0';
    }
    outer->is_main |= is_main;
    vv_streams_describe_thread(thread);
    vv_thread_set_busy(thread, false);
  }
  errno = saved_errno;
}

void vv_set_thread_name(const char *name) {
  VV_FORWARD(set_thread_name, name);
  change_thread(name ? name : "", false);
}

void vv_mark_main_thread(void) {
  VV_FORWARD(mark_main_thread);
  change_thread(NULL, true);
}
