#include "cli/load_config.h"

#include <stdlib.h>

#include "base/file.h"
#include "cli/cli.h"
#include "service/config.h"
#include "wire/config_catalog.h"

static void print_warning(const char *message, void *origin) {
  vv_cli_warn("%s: %s", (const char *)origin, message);
}

static bool check_for_vivace(vv_text binary, const vv_warnings *warnings, vv_error *error) {
  vv_config config;
  if (!vv_config_decode(&config, binary, error)) return false;
  if (!config.source_count) vv_warn(warnings, "it has no data source, so it records nothing");
  return vv_config_check_served(binary, warnings, error);
}

bool vv_cli_parse_config(vv_text config, const char *origin, vv_config_audience audience,
                         vv_proto_writer *binary) {
  const vv_warnings warnings = {print_warning, (void *)origin};
  vv_error error;
  if (!vv_config_parse(config, origin, &vv_config_catalog, &warnings, binary, &error)) {
    return !vv_cli_fail("%s", error.message);
  }
  return audience == VV_CONFIG_FOR_PERFETTO ||
         check_for_vivace(vv_proto_written(binary), &warnings, &error) ||
         !vv_cli_fail("%s: %s", origin, error.message);
}

bool vv_cli_load_config(const char *path, vv_config_audience audience, vv_proto_writer *binary) {
  bool piped = !strcmp(path, "-");
  vv_error error;
  size_t size;
  char *bytes = vv_file_read(piped ? "/dev/stdin" : path, VV_MAX_CONFIG_SIZE, &size, &error);
  if (!bytes) return !vv_cli_fail("%s", error.message);
  bool loaded = vv_cli_parse_config((vv_text){bytes, size}, piped ? "standard input" : path,
                                    audience, binary);
  free(bytes);
  return loaded;
}
