// The table that routes.def makes.
#pragma once

#include "base/arena.h"
#include "server/http/call.h"

typedef struct {
  const char *method, *path;
  vv_token_scope scope;
  const char *audit;
  vv_handler handler;
} vv_route;

enum {
#define ROUTE(...) +1  // NOLINT(bugprone-macro-parentheses)
  VV_ROUTE_COUNT = 0
#include "server/http/routes.def"
#undef ROUTE
};

extern const vv_route vv_routes[VV_ROUTE_COUNT];

bool vv_route_matches(const vv_route *route, const char *path);

// NULL if there is none. HEAD finds what GET does.
const vv_route *vv_route_find(const char *method, const char *path);

// Fills `values` with copies of what stands for each {…} in a path that matches.
void vv_route_read_values(const vv_route *route, const char *path, vv_arena *arena,
                          const char **values);
