#include "server/http/routes.h"

const vv_route vv_routes[VV_ROUTE_COUNT] = {
#define ROUTE(method, path, scope, audit, handler) \
  {#method, path, VV_SCOPE_##scope, audit, handler},
#include "server/http/routes.def"
#undef ROUTE
};

bool vv_route_matches(const vv_route *route, const char *path) {
  vv_text pattern = vv_text_of(route->path), rest = vv_text_of(path);
  while (pattern.data && rest.data) {
    const vv_text wanted = vv_text_split(&pattern, '/'), given = vv_text_split(&rest, '/');
    if (vv_text_starts(wanted, "{") ? !given.size : !vv_text_equal(wanted, given)) return false;
  }
  return !pattern.data && !rest.data;
}

const vv_route *vv_route_find(const char *method, const char *path) {
  if (!strcmp(method, "HEAD")) method = "GET";
  for (const vv_route *route = vv_routes; route < vv_routes + VV_ROUTE_COUNT; route++) {
    if (!strcmp(route->method, method) && vv_route_matches(route, path)) return route;
  }
  return NULL;
}

void vv_route_read_values(const vv_route *route, const char *path, vv_arena *arena,
                          const char **values) {
  for (vv_text pattern = vv_text_of(route->path), rest = vv_text_of(path); pattern.data;) {
    const vv_text wanted = vv_text_split(&pattern, '/'), given = vv_text_split(&rest, '/');
    if (!vv_text_starts(wanted, "{")) continue;
    *values++ = memcpy(vv_arena_alloc(arena, given.size + 1), given.data, given.size);
  }
}
