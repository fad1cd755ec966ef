// What procfs says of one task.
#pragma once

#include "base/text.h"

typedef struct {
  char text[4096];
} vv_task_status;

// False if the task has gone.
bool vv_task_status_read(vv_task_status *status, uint32_t tid);

// The rest of the line of /proc/TID/status that has this key, such as "Tgid"; or empty.
vv_text vv_task_status_value(const vv_task_status *status, const char *key);
// Its first number, or 0.
uint32_t vv_task_status_number(const vv_task_status *status, const char *key);

// Calls `visit` with each entry of a folder whose name is a number.
void vv_each_task(const char *folder, void (*visit)(uint32_t id, void *context), void *context);
