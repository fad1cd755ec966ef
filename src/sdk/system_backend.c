#include "sdk/system_backend.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/deadline.h"
#include "sdk/background.h"
#include "sdk/system_commands.h"

enum {
  DEFAULT_MEMORY_KB = 8 << 10,
  LEAST_MEMORY_KB = 64,
  // A service that is stuck delays a program's start by this much. Whoever names a socket is
  // recording, and would rather wait than miss the first events.
  PATIENCE_MS = 200,
  PATIENCE_IF_NAMED_MS = 3000,
  FIRST_RETRY_MS = 50,
  LONGEST_RETRY_MS = 2000,
  COMMIT_PERIOD_MS = 250,
  MOST_WAITING_TRIGGERS = 16,
  LONGEST_TRIGGER = 1024,
};

static vv_system_producer system_producer = {.startup_fd = -1};

static struct {
  char named_socket[sizeof(struct sockaddr_un)];  // empty for the usual one
  uint32_t trigger_ttl_ms;
  uint64_t startup_ends_at;
  bool is_on, has_thread;
  struct {
    char *name;
    uint64_t expires_at;
  } triggers[MOST_WAITING_TRIGGERS];
} keeper;

static uint64_t end_of_patience(void) {
  return vv_after_ms(*keeper.named_socket ? PATIENCE_IF_NAMED_MS : PATIENCE_MS);
}

static bool send_trigger(const char *name) {
  uint8_t memory[LONGEST_TRIGGER];
  vv_proto_writer request = vv_proto_into(memory, sizeof memory);
  vv_put_string(&request, VV_ACTIVATE_TRIGGER_NAMES, name);
  return system_producer.is_connected &&
         vv_link_call(system_producer.link, VV_CALL_TRIGGER, &request, -1, 0);
}

static void release_waiting_triggers(void) {
  for (size_t i = 0; i < MOST_WAITING_TRIGGERS; i++) {
    char *name = keeper.triggers[i].name;
    if (name && vv_awake_time() < keeper.triggers[i].expires_at) send_trigger(name);
    free(name);
    keeper.triggers[i].name = NULL;
  }
}

// The oldest makes room, if there is none.
static vv_trigger_outcome trigger_system(const char *name) {
  if (send_trigger(name)) return VV_TRIGGER_SENT;
  if (!keeper.is_on || !keeper.trigger_ttl_ms) return VV_TRIGGER_UNDECLARED;
  __auto_type last = &keeper.triggers[MOST_WAITING_TRIGGERS - 1];
  free(keeper.triggers[0].name);
  memmove(keeper.triggers, keeper.triggers + 1, sizeof keeper.triggers - sizeof *last);
  last->name = strdup(name);
  last->expires_at = vv_after_ms(keeper.trigger_ttl_ms);
  return VV_TRIGGER_UNDECLARED;
}

// Needs no lock. The environment is not read again, since another thread may be changing it.
static bool reach_service(vv_client *client, uint64_t deadline) {
  vv_error unread;
  bool has_folder = !*keeper.named_socket && !access(VV_SOCKET_FOLDER, X_OK);
  return vv_client_open(client, VV_PRODUCER_PORT,
                        vv_socket_choose(VV_PRODUCER_PORT, keeper.named_socket, has_folder),
                        deadline, &unread);
}

static uint64_t end_startup_when_due(void) {
  if (vv_awake_time() >= keeper.startup_ends_at) vv_startup_discard(&system_producer);
  return system_producer.startup ? keeper.startup_ends_at : VV_NEVER;
}

static void connect_after(uint32_t delay_ms) {
  for (uint64_t at = vv_after_ms(delay_ms); keeper.is_on && vv_awake_time() < at;) {
    uint64_t startup_end = end_startup_when_due();
    vv_sdk_wait(VV_MIN(at, startup_end));
  }
  if (!keeper.is_on) return;
  vv_client client;
  vv_sdk_unlock();
  bool reached = reach_service(&client, vv_after_ms(VV_SEND_TIMEOUT_MS));
  vv_sdk_lock();
  if (reached && !keeper.is_on) vv_client_close(&client);
  if (!reached || !keeper.is_on) return;
  end_startup_when_due();
  vv_producer_greet(&system_producer, &client);
  release_waiting_triggers();
}

// It wakes by itself only while a session is recording.
static void wait_and_serve(void) {
  uint64_t deadline = end_startup_when_due();
  for (const vv_channel *each = system_producer.link->channels; each; each = each->next) {
    if (each->instance_id) deadline = VV_MIN(deadline, vv_after_ms(COMMIT_PERIOD_MS));
  }
  const vv_client client = system_producer.link->client;
  vv_sdk_unlock();
  vv_client_wait(&client, deadline);
  vv_sdk_lock();
  if (keeper.is_on) vv_producer_serve(&system_producer);
  vv_sdk_notify();
}

static void keep_connection(void *unused) {
  (void)unused;
  vv_sdk_lock();
  for (uint32_t delay_ms = FIRST_RETRY_MS; keeper.is_on;) {
    if (!system_producer.is_connected) {
      connect_after(delay_ms);
      delay_ms = VV_MIN(2 * delay_ms, LONGEST_RETRY_MS);
      continue;
    }
    uint64_t lasting_from = vv_after_ms(LONGEST_RETRY_MS);
    while (keeper.is_on && system_producer.is_connected) wait_and_serve();
    if (vv_awake_time() > lasting_from) delay_ms = FIRST_RETRY_MS;
  }
  keeper.has_thread = false;
  vv_sdk_notify();
  vv_sdk_unlock();
}

static bool is_awaiting_sync(uint64_t deadline) {
  return system_producer.syncs_answered != system_producer.syncs_sent && vv_awake_time() < deadline;
}

// On the caller's thread, which so has no other to wait for.
static void join_running_sessions(void) {
  uint64_t deadline = end_of_patience();
  vv_client client;
  if (!reach_service(&client, deadline)) return;
  vv_producer_greet(&system_producer, &client);
  vv_producer_sync(&system_producer);
  while (is_awaiting_sync(deadline)) {
    vv_client_wait(&client, deadline);
    vv_producer_serve(&system_producer);
  }
}

static void start_keeping(void) {
  pthread_t thread;
  vv_error unread;
  join_running_sessions();
  keeper.has_thread = vv_background_start(&thread, keep_connection, NULL, &unread);
  if (!keeper.has_thread) vv_producer_hang_up(&system_producer);
}

// The link stays until the thread has left its socket.
static void stop_keeping(void) {
  if (!keeper.is_on) return;
  keeper.is_on = false;
  uint64_t deadline = vv_after_ms(3 * VV_SEND_TIMEOUT_MS);
  if (system_producer.is_connected) {
    vv_producer_stop_sources(&system_producer);
    // A thread that waits on a socket which the app has closed cannot be woken.
    if (!vv_link_hang_up(system_producer.link)) deadline = 0;
  }
  vv_sdk_notify();
  while (keeper.has_thread && vv_sdk_wait(deadline)) {
  }
  vv_producer_hang_up(&system_producer);
  release_waiting_triggers();
}

// Those that record the source start it before the app goes on, if this thread can wait.
static void add_system_source(vv_source *source) {
  vv_producer_announce(&system_producer, source, VV_CALL_REGISTER_SOURCE);
  if (vv_sdk_lock_depth() > 1) return;
  vv_producer_sync(&system_producer);
  for (uint64_t deadline = end_of_patience(); is_awaiting_sync(deadline);) vv_sdk_wait(deadline);
}

static void remove_system_source(vv_source *source) {
  vv_producer_withdraw(&system_producer, source);
}

static void update_categories(void) {
  vv_producer_announce(&system_producer, NULL, VV_CALL_UPDATE_SOURCE);
}

// A child has to trace once before it connects, even if nothing records its parent.
static void leave_parents_service(void) {
  keeper.has_thread = false;
  if (system_producer.link) vv_link_disown(system_producer.link);
  if (system_producer.startup_fd >= 0) close(system_producer.startup_fd);
  system_producer.startup_fd = -1;
  if (keeper.is_on) vv_categories_arm();
}

static void connect_in_child(void) {
  vv_channel *each = system_producer.link ? system_producer.link->channels : NULL;
  for (; each; each = each->next) each->outlet = NULL;
  vv_producer_hang_up(&system_producer);
  release_waiting_triggers();
  if (keeper.is_on) start_keeping();
}

void vv_system_backend_start(const vv_options *options) {
  static vv_backend backend = {.add_source = add_system_source,
                               .remove_source = remove_system_source,
                               .categories_changed = update_categories,
                               .trigger = trigger_system,
                               .shut_down = stop_keeping,
                               .leave_parent = leave_parents_service,
                               .resume_in_child = connect_in_child};
  if (options->trigger_ttl_ms) keeper.trigger_ttl_ms = options->trigger_ttl_ms;
  if (keeper.is_on || keeper.has_thread) return;
  vv_sdk_add_backend(&backend);
  keeper.is_on = true;
  // A service may listen on a list of sockets.
  const char *named = vv_socket_setting(VV_PRODUCER_PORT);
  snprintf(keeper.named_socket, sizeof keeper.named_socket, "%.*s", (int)strcspn(named, ","),
           named);
  uint32_t size_kb = options->shared_memory_kb ? options->shared_memory_kb : DEFAULT_MEMORY_KB;
  size_kb = VV_MIN(VV_MAX(size_kb, LEAST_MEMORY_KB), VV_LARGEST_SHARED_MEMORY >> 10);
  system_producer.memory_size = (size_kb << 10) / VV_SMALLEST_PAGE * VV_SMALLEST_PAGE;
  system_producer.takes_more_memory = !options->shared_memory_kb;
  keeper.startup_ends_at = vv_after_ms(options->startup_ms);
  if (options->startup_ms) vv_startup_begin(&system_producer, options->startup_categories);
  start_keeping();
}
