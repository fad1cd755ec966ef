#include "base/embedded.h"
#include "server/http/call.h"

extern const vv_embedded_file vv_openapi[];

bool vv_serve_openapi(vv_call *call, __attribute__((unused)) vv_error *error) {
  call->content_type = "application/yaml";
  vv_buffer_append(&call->output, vv_openapi->text);
  return true;
}
