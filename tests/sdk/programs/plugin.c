#include <vivace.h>

#ifndef NAME
#define NAME "plugin"
#endif

VV_CATEGORY(plugin, "plugin");

__attribute__((visibility("default"))) void plugin_run(void) {
  vv_init(NULL);
  VV_SCOPE(plugin, NAME, VV_STR("from", NAME));
}
