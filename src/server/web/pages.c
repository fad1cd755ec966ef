// Serves the dashboard and its login page. Both are fixed: all data comes through the API.
#include "base/embedded.h"
#include "server/http/call.h"

// Assembled by cmake/WebPage.cmake.
extern const vv_embedded_file vv_dashboard_page[], vv_login_page[];

// A page holds its own policy, with the hashes of its script and style. This one rule counts only
// in a header.
static bool serve_page(vv_call *call, vv_text page) {
  vv_call_set_header(call, "Content-Security-Policy", "frame-ancestors 'none'");
  call->content_type = "text/html; charset=utf-8";
  vv_buffer_append(&call->output, page);
  return true;
}

bool vv_serve_dashboard(vv_call *call, vv_error *error) {
  (void)error;
  return serve_page(call, vv_dashboard_page[0].text);
}

bool vv_serve_login_page(vv_call *call, vv_error *error) {
  (void)error;
  return serve_page(call, vv_login_page[0].text);
}
