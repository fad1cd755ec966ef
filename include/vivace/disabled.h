// With VIVACE_DISABLE, each function becomes a constant, so the program needs no library.
#ifndef VIVACE_DISABLED_H
#define VIVACE_DISABLED_H

#include <string.h>

#include "vivace/api.h"

// The arguments are type-checked and not evaluated.
#define VV_NOTHING_(call) ((void)sizeof((call), 0))
#define VV_CONSTANT_(call, value)          \
  __extension__({                          \
    __typeof__(call) vv_result_ = (value); \
    vv_result_;                            \
  })

VV_INLINE_ bool vv_compiled_out_(vv_error *error) {
  static const char MESSAGE[] = "tracing is compiled out (VIVACE_DISABLE)";
  if (error) memcpy(error->message, MESSAGE, sizeof MESSAGE);
  return false;
}

#define vv_init(...) VV_CONSTANT_(vv_init(__VA_ARGS__), true)
#define vv_shutdown() ((void)0)
#define vv_session_start(...) vv_session_start_disabled_(__VA_ARGS__)
#define vv_session_snapshot(session, path, error) \
  (VV_NOTHING_(vv_session_snapshot(session, path, error)), vv_compiled_out_(error))
#define vv_session_wait(...) VV_CONSTANT_(vv_session_wait(__VA_ARGS__), true)
#define vv_session_stop(session, error) ((void)(session), vv_compiled_out_(error))
#define vv_trigger(...) VV_CONSTANT_(vv_trigger(__VA_ARGS__), VV_TRIGGER_UNDECLARED)

VV_INLINE_ vv_session *vv_session_start_disabled_(const vv_session_options *options,
                                                  vv_error *error) {
  (void)options;
  vv_compiled_out_(error);
  return NULL;
}

#define vv_category_register(...) VV_NOTHING_(vv_category_register(__VA_ARGS__))
#define vv_category_unregister(...) VV_NOTHING_(vv_category_unregister(__VA_ARGS__))
#define vv_begin(...) VV_NOTHING_(vv_begin(__VA_ARGS__))
#define vv_end(...) VV_NOTHING_(vv_end(__VA_ARGS__))
#define vv_counter(...) VV_NOTHING_(vv_counter(__VA_ARGS__))
#define vv_counter_real(...) VV_NOTHING_(vv_counter_real(__VA_ARGS__))
#define vv_slice_since(...) VV_NOTHING_(vv_slice_since(__VA_ARGS__))
#define vv_emit(...) VV_NOTHING_(vv_emit(__VA_ARGS__))
#define vv_set_thread_name(...) VV_NOTHING_(vv_set_thread_name(__VA_ARGS__))
#define vv_mark_main_thread(...) VV_NOTHING_(vv_mark_main_thread(__VA_ARGS__))
#define vv_source_register(...) VV_NOTHING_(vv_source_register(__VA_ARGS__))
#define vv_source_unregister(...) VV_NOTHING_(vv_source_unregister(__VA_ARGS__))
#define vv_source_write(...) VV_NOTHING_(vv_source_write(__VA_ARGS__))
#define vv_proto_free(...) VV_NOTHING_(vv_proto_free(__VA_ARGS__))
#define vv_put_varint(...) VV_NOTHING_(vv_put_varint(__VA_ARGS__))
#define vv_put_sint(...) VV_NOTHING_(vv_put_sint(__VA_ARGS__))
#define vv_put_fixed32(...) VV_NOTHING_(vv_put_fixed32(__VA_ARGS__))
#define vv_put_fixed64(...) VV_NOTHING_(vv_put_fixed64(__VA_ARGS__))
#define vv_put_float(...) VV_NOTHING_(vv_put_float(__VA_ARGS__))
#define vv_put_double(...) VV_NOTHING_(vv_put_double(__VA_ARGS__))
#define vv_put_bytes(...) VV_NOTHING_(vv_put_bytes(__VA_ARGS__))
#define vv_put_string(...) VV_NOTHING_(vv_put_string(__VA_ARGS__))
#define vv_put_end(...) VV_NOTHING_(vv_put_end(__VA_ARGS__))
#define vv_put_packed_varint(...) VV_NOTHING_(vv_put_packed_varint(__VA_ARGS__))
#define vv_put_raw(...) VV_NOTHING_(vv_put_raw(__VA_ARGS__))

#define vv_observe_categories(...) VV_CONSTANT_(vv_observe_categories(__VA_ARGS__), true)
#define vv_name_register(...) VV_CONSTANT_(vv_name_register(__VA_ARGS__), 0)
#define vv_counter_register(...) VV_CONSTANT_(vv_counter_register(__VA_ARGS__), 0)
#define vv_key_register(...) VV_CONSTANT_(vv_key_register(__VA_ARGS__), 0)
#define vv_now(...) VV_CONSTANT_(vv_now(__VA_ARGS__), 0)
#define vv_flow_token(...) VV_CONSTANT_(vv_flow_token(__VA_ARGS__), 1)
#define vv_add_descriptors(...) VV_CONSTANT_(vv_add_descriptors(__VA_ARGS__), true)
#define vv_put_begin(...) VV_CONSTANT_(vv_put_begin(__VA_ARGS__), 0)

#endif
