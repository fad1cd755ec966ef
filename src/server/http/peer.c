// Who is at the other end of a request, as the connection or the proxy tells.
#include <netdb.h>
#include <strings.h>

#include "server/http/exchange.h"

enum { LONGEST_ADDRESS = 64 };

static enum MHD_Result note_forwarding(void *last, enum MHD_ValueKind kind, const char *name,
                                       const char *value) {
  (void)kind;
  if (!strcasecmp(name, "X-Forwarded-For")) *(const char **)last = value;
  return MHD_YES;
}

// Only the last entry is the proxy's own word. Some add it as a header of its own, and a lookup by
// name would find the first.
static vv_text forwarded_address(const vv_exchange *self) {
  const char *entries = NULL;
  MHD_get_connection_values(self->connection, MHD_HEADER_KIND, note_forwarding, &entries);
  if (!entries) return (vv_text){0};
  const char *comma = strrchr(entries, ',');
  const vv_text last = vv_text_trim(vv_text_of(comma ? comma + 1 : entries));
  return (vv_text){last.data, VV_MIN(last.size, (size_t)LONGEST_ADDRESS)};
}

const char *vv_exchange_address(vv_exchange *self) {
  const vv_text forwarded = forwarded_address(self);
  if (forwarded.data && self->call.server->settings.proxy_url) {
    return vv_exchange_keep(self, forwarded);
  }
  const struct sockaddr *peer =
      MHD_get_connection_info(self->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
  char *text = vv_arena_alloc(&self->arena, LONGEST_ADDRESS);
  getnameinfo(peer, sizeof(struct sockaddr_in6), text, LONGEST_ADDRESS, NULL, 0, NI_NUMERICHOST);
  return text;
}

bool vv_exchange_is_secure(const vv_exchange *self) {
  const char *proxy = self->call.server->settings.proxy_url;
  if (proxy) return vv_text_starts(vv_text_of(proxy), "https://");
  return MHD_get_connection_info(self->connection, MHD_CONNECTION_INFO_GNUTLS_SESSION);
}
