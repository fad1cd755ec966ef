// The files that configure something. Each reader gets every input, and most refuse it at once.
#include "field/policy.h"
#include "field/request.h"
#include "fuzz/fuzzer.h"
#include "pipeline/plan.h"
#include "service/config.h"
#include "vivace/check.h"
#include "wire/config_catalog.h"

static void read_trace_config(vv_text text) {
  static vv_config config;
  const vv_warnings ignored = {0};
  vv_proto_writer binary = {0};
  vv_error error = {{0}};
  if (vv_config_parse(text, "input", &vv_config_catalog, &ignored, &binary, &error) &&
      vv_config_decode(&config, vv_proto_written(&binary), &error) &&
      vv_config_check_served(vv_proto_written(&binary), &ignored, &error)) {
    for (size_t i = 0; i < config.source_count; i++)
      REQUIRE(config.sources[i].buffer < config.buffer_count);
  } else {
    require_cause(&error);
  }
  vv_proto_free(&binary);
}

static void read_pipeline(const char *path) {
  vv_plan plan = {0};
  vv_error error = {{0}};
  if (!vv_plan_load(&plan, path, NULL, &error)) require_cause(&error);
  vv_plan_free(&plan);
}

static void read_dictionary(const char *path) {
  vv_error error = {{0}};
  vv_dictionary *dictionary = vv_dictionary_open(path, &error);
  if (!dictionary) {
    require_cause(&error);
    return;
  }
  free(vv_dictionary_header(dictionary, &error));
  char *breaks = vv_dictionary_breaks(dictionary, dictionary, &error);
  REQUIRE(breaks && !*breaks);
  free(breaks);
  vv_dictionary_free(dictionary);
}

static void read_policy(const char *path) {
  vv_error error = {{0}};
  vv_policy *policy = vv_policy_load(path, &error);
  if (!policy) require_cause(&error);
  vv_policy_free(policy);
}

static void read_request(vv_text text) {
  const int64_t now = 1000000000;
  vv_request request = {0};
  vv_error error = {{0}};
  if (!vv_request_parse(&request, text, now, &error)) require_cause(&error);
  vv_request_free(&request);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  vv_text text = {(const char *)bytes, size};
  const char *path = path_holding(text);
  read_trace_config(text);
  read_pipeline(path);
  read_dictionary(path);
  read_policy(path);
  read_request(text);
  return 0;
}
