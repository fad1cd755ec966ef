#include "field/broker.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "base/system.h"
#include "daemon/listener.h"
#include "wire/field_protocol.h"

enum { MAX_CLIENTS = 32, CLIENT_TIMEOUT_MS = 2000, TIDY_PERIOD_MS = 10 * 60 * 1000 };

typedef struct {
  int socket;
  struct ucred peer;
  uint64_t deadline;
  char *request;  // has room for one byte too many
  size_t size;
} client;

struct vv_broker {
  const vv_field_setting *setting;
  pid_t only_pid;
  vv_listener listener;
  vv_keeper *keepers[VV_MAX_PRESETS];
  size_t keeper_count, client_count;
  client clients[MAX_CLIENTS];  // oldest first
  vv_field_reply warned_of;     // the latest mistake in a request
};

static bool tidy(void *context, vv_error *error) {
  vv_spool_tidy(context, 0);
  vv_ledger_keep_time(context);
  (void)error;
  return true;
}

// A full disk must not keep the broker from starting, so it only warns.
static void keep_house(const vv_broker *broker) {
  const vv_warnings *warnings = &broker->setting->warnings;
  vv_ledger ledger;
  vv_error error;
  if (!vv_ledger_open(&ledger, broker->setting->policy, &error) ||
      !vv_guard(tidy, &ledger, &error)) {
    vv_warn(warnings, "%s", error.message);
  }
  if (ledger.was_damaged) vv_warn(warnings, "the ledger was damaged; no quota is left for a day");
  vv_ledger_close(&ledger);
}

static bool start_keepers(vv_broker *broker, vv_error *error) {
  VV_EACH (rule, &broker->setting->policy->presets) {
    vv_keeper *keeper = vv_keeper_start(broker->setting, rule, error);
    if (!keeper) return false;
    broker->keepers[broker->keeper_count++] = keeper;
  }
  return true;
}

vv_broker *vv_broker_open(const vv_field_setting *setting, const char *socket, pid_t only_pid,
                          vv_error *error) {
  vv_broker *broker = calloc(1, sizeof *broker);
  if (!broker) return vv_fail(error, VV_OUT_OF_MEMORY), NULL;
  broker->setting = setting;
  broker->only_pid = only_pid;
  // Like a producer's socket, it is open to all; the policy says who is heard.
  if (vv_listener_open(&broker->listener, VV_PRODUCER_PORT, socket, NULL, error) &&
      start_keepers(broker, error)) {
    keep_house(broker);
    return broker;
  }
  vv_broker_close(broker);
  return NULL;
}

static vv_keeper *find_keeper(const vv_broker *broker, const char *preset) {
  for (size_t i = 0; i < broker->keeper_count; i++) {
    if (!strcmp(vv_keeper_preset(broker->keepers[i])->rule->name, preset))
      return broker->keepers[i];
  }
  return NULL;
}

static vv_field_reply decide(const vv_broker *broker, const client *from) {
  vv_capture *capture = malloc(sizeof *capture);
  if (!capture) return vv_field_reply_of(VV_FIELD_UNAVAILABLE, VV_OUT_OF_MEMORY);
  *capture = (vv_capture){broker->setting->policy, .peer = from->peer, .draft.lock = -1};
  const vv_text text = {from->request, from->size};
  vv_field_reply reply;
  vv_error error;
  if (vv_request_parse(&capture->request, text, (int64_t)vv_boot_time(), &error)) {
    vv_keeper *keeper = find_keeper(broker, capture->request.preset);
    reply = vv_capture_allow(capture, keeper ? vv_keeper_preset(keeper) : NULL);
    if (reply.decision == VV_FIELD_ACCEPTED) return vv_keeper_offer(keeper, capture);
  } else {
    reply = vv_field_reply_of(VV_FIELD_MALFORMED, "%s", error.message);
  }
  vv_capture_free(capture);
  return reply;
}

static void answer(int socket, vv_field_reply reply) {
  char line[sizeof reply.text + 16];
  int size =
      snprintf(line, sizeof line, "%s %s\n", vv_field_decision_name(reply.decision), reply.text);
  send(socket, line, (size_t)size, MSG_NOSIGNAL);
  close(socket);
}

// Few apps read their replies, and these two will not get better by themselves.
static vv_field_reply warn_of_mistake(vv_broker *broker, vv_field_reply reply) {
  bool is_mistake = reply.decision == VV_FIELD_MALFORMED || reply.decision == VV_FIELD_NOT_ALLOWED;
  if (is_mistake && strcmp(reply.text, broker->warned_of.text) != 0) {
    vv_warn(&broker->setting->warnings, "a request was refused: %s", reply.text);
    broker->warned_of = reply;
  }
  return reply;
}

static void dismiss(vv_broker *broker, size_t index, vv_field_reply reply) {
  client *leaving = &broker->clients[index];
  answer(leaving->socket, reply);
  free(leaving->request);
  memmove(leaving, leaving + 1, (--broker->client_count - index) * sizeof *leaving);
}

// When all places are taken the oldest goes, so that idle connections cannot shut others out.
static void welcome(vv_broker *broker) {
  client fresh = {.deadline = vv_awake_time() + CLIENT_TIMEOUT_MS * VV_NS_PER_MS};
  if ((fresh.socket = vv_listener_accept(&broker->listener, &fresh.peer)) < 0) {
    // Out of descriptors, the listener stays readable.
    if (errno == EMFILE || errno == ENFILE) poll(NULL, 0, 100);
    return;
  }
  if ((broker->only_pid && fresh.peer.pid != broker->only_pid) ||
      !vv_find_caller(broker->setting->policy, &fresh.peer, NULL)) {
    const vv_field_reply refusal =
        vv_field_reply_of(VV_FIELD_NOT_ALLOWED, "the policy does not list this caller");
    return answer(fresh.socket, warn_of_mistake(broker, refusal));
  }
  if (!(fresh.request = malloc(VV_FIELD_MAX_REQUEST + 1))) {
    return answer(fresh.socket, vv_field_reply_of(VV_FIELD_UNAVAILABLE, VV_OUT_OF_MEMORY));
  }
  if (broker->client_count == MAX_CLIENTS) {
    dismiss(broker, 0, vv_field_reply_of(VV_FIELD_BUSY, "too many requests at once"));
  }
  broker->clients[broker->client_count++] = fresh;
}

static void hear(vv_broker *broker, size_t index) {
  client *from = &broker->clients[index];
  ssize_t size;
  do {
    size = read(from->socket, from->request + from->size, VV_FIELD_MAX_REQUEST + 1 - from->size);
    from->size += (size_t)VV_MAX(size, 0);
  } while (size > 0);
  if (!size || errno != EAGAIN) {
    dismiss(broker, index, warn_of_mistake(broker, decide(broker, from)));
  } else if (vv_awake_time() >= from->deadline) {
    dismiss(broker, index,
            vv_field_reply_of(VV_FIELD_MALFORMED, "the request did not end in time"));
  }
}

// False once it is time to stop.
static bool wait_for_clients(const vv_broker *broker, int stop, uint64_t deadline) {
  struct pollfd sources[2 + MAX_CLIENTS] = {{.fd = stop, .events = POLLIN},
                                            {.fd = broker->listener.socket, .events = POLLIN}};
  for (size_t i = 0; i < broker->client_count; i++) {
    sources[2 + i] = (struct pollfd){.fd = broker->clients[i].socket, .events = POLLIN};
    deadline = VV_MIN(deadline, broker->clients[i].deadline);
  }
  uint64_t now = vv_awake_time();
  poll(sources, 2 + broker->client_count,
       deadline > now ? (int)((deadline - now) / VV_NS_PER_MS + 1) : 0);
  return !sources[0].revents;
}

void vv_broker_serve(vv_broker *broker, int stop) {
  const uint64_t period = TIDY_PERIOD_MS * VV_NS_PER_MS;
  for (uint64_t tidy_at = vv_awake_time() + period; wait_for_clients(broker, stop, tidy_at);) {
    welcome(broker);
    for (size_t i = broker->client_count; i--;) hear(broker, i);
    if (vv_awake_time() < tidy_at) continue;
    keep_house(broker);
    tidy_at = vv_awake_time() + period;
  }
}

void vv_broker_close(vv_broker *broker) {
  if (!broker) return;
  vv_listener_close(&broker->listener);
  while (broker->client_count) {
    dismiss(broker, 0, vv_field_reply_of(VV_FIELD_UNAVAILABLE, "the broker is stopping"));
  }
  for (size_t i = 0; i < broker->keeper_count; i++) vv_keeper_stop(broker->keepers[i]);
  free(broker);
}
