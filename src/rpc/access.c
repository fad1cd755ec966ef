#include "rpc/access.h"

#include "base/text.h"

static bool is_alike(vv_text text, const char *string) {
  return text.size == strlen(string) && !strncasecmp(text.data, string, text.size);
}

// The port may be any, since it can be forwarded.
static bool is_loopback(const char *host) {
  const char *colon = strrchr(host, ':');
  int64_t port;
  bool has_port = colon && vv_text_to_int(vv_text_of(colon + 1), &port);
  vv_text name = has_port ? vv_text_between(host, colon) : vv_text_of(host);
  return is_alike(name, "localhost") || is_alike(name, "127.0.0.1") || is_alike(name, "[::1]");
}

static bool is_listed(const char *origins, const char *origin) {
  for (vv_text rest = vv_text_of(origins ? origins : ""); rest.data;) {
    vv_text listed = vv_text_trim(vv_text_split(&rest, ','));
    if (vv_text_ends(listed, "/")) listed.size--;
    if (is_alike(listed, origin)) return true;
  }
  return false;
}

const char *vv_rpc_refusal(const vv_http *http, struct MHD_Connection *connection,
                           const char *origins) {
  // A page can point a name of its own at the loopback address, and so be its own origin.
  if (!is_loopback(vv_http_header(http, connection, "Host"))) {
    return "The host must be localhost or 127.0.0.1.\n";
  }
  // An image or a link sends no origin, but the browser says that a site asked for it.
  const char *origin = vv_http_header(http, connection, "Origin");
  const char *site = vv_http_header(http, connection, "Sec-Fetch-Site");
  bool is_allowed = *origin ? is_listed(origins, origin) : !*site || !strcmp(site, "none");
  return is_allowed ? NULL : "Web pages are refused; see --http-additional-cors-origins.\n";
}
