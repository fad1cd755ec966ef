// The consumer client, for the tests. It does what each line of its input says, and then prints
// "ok" and any result, or "error" and the message.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "daemon/consumer.h"
#include "service/trace_file.h"

static vv_consumer *consumer;
static char result[1 << 16];

static bool enable(const char *config_path, const char *output, vv_error *error) {
  size_t size;
  char *config = vv_file_read(config_path, 1 << 20, &size, error);
  int file = output ? open(output, O_WRONLY | O_CREAT, 0600) : -1;
  bool enabled = config && vv_consumer_enable(consumer, (vv_text){config, size}, file, error);
  if (file >= 0) close(file);
  free(config);
  return enabled;
}

static bool await(const char *what, vv_error *error) {
  const vv_consumer_status *status = vv_consumer_status_of(consumer);
  while (!(!strcmp(what, "start") ? status->has_started
           : !strcmp(what, "end") ? status->has_ended
                                  : status->snapshots > 0)) {
    if (!vv_consumer_wait(consumer, -1, error)) return false;
  }
  return true;
}

static bool save(const char *verb, const char *path, const char *name, vv_error *error) {
  vv_trace_file file;
  if (!vv_trace_file_init(&file, path, false, error)) return false;
  bool whole = !strcmp(verb, "read") ? vv_consumer_read(consumer, &file.sink, error)
               : name                ? vv_consumer_read_copy(consumer, name, &file.sink, error)
                                     : vv_consumer_read_snapshot(consumer, &file.sink, error);
  return whole && vv_trace_file_commit(&file, error);
}

static bool list_matches(vv_error *error) {
  if (!vv_consumer_update_matches(consumer, error)) return false;
  for (const vv_match *each = vv_consumer_status_of(consumer)->matches; each; each = each->next) {
    snprintf(result + strlen(result), sizeof result - strlen(result), "%s,%d,%d,%lld ",
             each->source, each->pid, each->is_filtered_out, (long long)each->bytes);
  }
  return true;
}

static bool obey(const char *verb, const char *first, const char *second, vv_error *error) {
  if (!consumer && !(consumer = vv_consumer_connect(NULL, error))) return false;
  if (!strcmp(verb, "enable")) return enable(first, second, error);
  if (!strcmp(verb, "await")) return await(first, error);
  if (!strcmp(verb, "flush")) return vv_consumer_flush(consumer, error);
  if (!strcmp(verb, "stop")) return vv_consumer_stop(consumer, error);
  if (!strcmp(verb, "matches")) return list_matches(error);
  return save(verb, first, second, error);
}

int main(void) {
  for (char line[4096]; fgets(line, sizeof line, stdin);) {
    const char *verb = strtok(line, " \n"), *first = strtok(NULL, " \n");
    vv_error error;
    *result = '\0';
    bool done = obey(verb, first, strtok(NULL, " \n"), &error);
    printf("%s %s\n", done ? "ok" : "error", done ? result : error.message);
    fflush(stdout);
  }
  vv_consumer_close(consumer);
}
