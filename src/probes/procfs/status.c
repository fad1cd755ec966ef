#include "probes/procfs/status.h"

#include <dirent.h>
#include <stdio.h>

#include "base/system.h"

bool vv_task_status_read(vv_task_status *status, uint32_t tid) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%u/status", tid);
  return vv_read_short_file(path, status->text, sizeof status->text);
}

vv_text vv_task_status_value(const vv_task_status *status, const char *key) {
  for (vv_text rest = vv_text_of(status->text); rest.size;) {
    vv_text line = vv_text_split(&rest, '\n');
    if (vv_text_consume(&line, key) && vv_text_consume(&line, ":\t")) return line;
  }
  return vv_text_of("");
}

uint32_t vv_task_status_number(const vv_task_status *status, const char *key) {
  vv_text value = vv_task_status_value(status, key);
  int64_t number = 0;
  vv_text_consume_int(&value, &number);
  return (uint32_t)number;
}

void vv_each_task(const char *folder, void (*visit)(uint32_t id, void *context), void *context) {
  DIR *entries = opendir(folder);
  if (!entries) return;
  for (const struct dirent *entry; (entry = readdir(entries));) {
    int64_t id;
    if (vv_text_to_int(vv_text_of(entry->d_name), &id)) visit((uint32_t)id, context);
  }
  closedir(entries);
}
