// What field requests and detectors share.
#pragma once

#include <pthread.h>

#include "vivace/field.h"
#include "wire/field_protocol.h"

// Guards the context, the log and all detectors. Nothing waits or calls out under it.
extern pthread_mutex_t vv_field_mutex;
void vv_field_lock(void);
void vv_field_unlock(void);

// Rises in a forked child, where the detectors' threads are gone.
extern unsigned vv_field_generation;

// One byte more than the limit is kept, so that the broker refuses what is too long.
typedef char vv_field_label[VV_FIELD_MAX_LABEL + 2];
void vv_field_label_set(vv_field_label label, const char *text);
