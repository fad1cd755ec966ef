#include "cli/exclusions.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

enum { MAX_RULES_SIZE = 16 << 20 };

// The rules that the file has; or NULL. A pipe or a device has none.
static char *read_rules(const char *path, vv_error *error) {
  struct stat status;
  size_t size = 0;
  bool is_file = !stat(path, &status) && S_ISREG(status.st_mode);
  char *rules = vv_file_read(is_file ? path : "/dev/null", MAX_RULES_SIZE, &size, error);
  if (!rules) return NULL;
  vv_text start = vv_text_trim(vv_without_bom((vv_text){rules, size}));
  bool begins_with_rule = !start.size || vv_text_starts(start, "#") ||
                          vv_text_starts(start, "include") || vv_text_starts(start, "exclude");
  if (begins_with_rule && strlen(rules) == size) return rules;
  vv_fail(error, "%s is not a rules file in UTF-8", path);
  free(rules);
  return NULL;
}

// Half a rule would be a wrong one, so a failed write is taken back.
static vv_exit_code append(const char *path, size_t old_size, const char *text) {
  FILE *file = fopen(path, "ae");
  bool written = file && fputs(text, file) >= 0;
  if (file && !fclose(file) && written) return VV_EXIT_OK;
  vv_cli_fail("cannot write %s: %s", path, strerror(errno));
  if (file && truncate(path, (off_t)old_size) && errno != EINVAL) {
    vv_cli_warn("%s may end in half a rule", path);
  }
  return VV_EXIT_USAGE;
}

static size_t count_rules(const char *text) {
  size_t count = 0;
  while ((text = strstr(text, "\nexclude-exact "))) count++, text++;
  return count;
}

vv_exit_code vv_cli_add_exclusions(vv_trace *trace, vv_analyze_options options, const char *path) {
  options.top = 0;
  options.focus = false;
  vv_error error;
  char *rules = read_rules(path, &error);
  vv_analysis *analysis = rules ? vv_analyze(trace, &options, &error) : NULL;
  char *added = analysis ? vv_analysis_exclusions(analysis, rules, &error) : NULL;
  vv_exit_code code = VV_EXIT_NO_EVIDENCE;
  if (!added) {
    code = vv_cli_fail("%s", error.message);
  } else if (!analysis->probes.count) {
    vv_cli_fail("--exclusions: the trace has no probe cost; record an instrumented program");
  } else if (!(code = append(path, strlen(rules), added))) {
    fprintf(stderr, "Exclusions added to %s: %zu\n", path, count_rules(added));
  }
  free(added);
  vv_analysis_free(analysis);
  free(rules);
  return code;
}
