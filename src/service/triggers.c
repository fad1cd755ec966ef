#include <stdlib.h>

#include "base/system.h"
#include "service/instances.h"

enum { SECONDS_PER_DAY = 24 * 60 * 60 };

// An accepted trigger that has a quota. The newest comes first.
typedef struct vv_trigger_use {
  struct vv_trigger_use *next;
  uint64_t time;
  char name[];
} vv_trigger_use;

static void forget_from(vv_trigger_use **link) {
  for (vv_trigger_use *use; (use = *link); free(use)) *link = use->next;
}

void vv_service_free(vv_service *service) { forget_from(&service->trigger_uses); }

static uint32_t uses_in_last_day(vv_service *service, vv_text name) {
  uint64_t now = vv_boot_time();
  uint32_t count = 0;
  vv_trigger_use **link = &service->trigger_uses;
  for (; *link && now - (*link)->time < SECONDS_PER_DAY * VV_NS_PER_SECOND; link = &(*link)->next) {
    count += vv_text_is(name, (*link)->name);
  }
  forget_from(link);
  return count;
}

static void charge(vv_service *service, vv_text name) {
  vv_trigger_use *use = calloc(1, sizeof *use + name.size + 1);
  if (!use) return;
  use->next = service->trigger_uses;
  use->time = vv_boot_time();
  memcpy(use->name, name.data, name.size);
  service->trigger_uses = use;
}

static const vv_trigger_rule *find_rule(const vv_recording *recording, const vv_producer *producer,
                                        vv_text name) {
  if (recording->state > VV_RECORDING_RUNNING) return NULL;
  for (size_t i = 0; i < recording->config.trigger_count; i++) {
    const vv_trigger_rule *rule = &recording->config.triggers[i];
    if (!vv_text_equal(rule->name, name)) continue;
    bool admitted = vv_trigger_admits(rule, producer->name) ||
                    (producer->alias && vv_trigger_admits(rule, producer->alias));
    return admitted ? rule : NULL;
  }
  return NULL;
}

static vv_trigger_outcome judge(const vv_trigger_rule *rule, uint32_t uses) {
  if (!rule) return VV_TRIGGER_UNDECLARED;
  if ((double)(vv_random() >> 11) * 0x1p-53 < rule->skip_probability) return VV_TRIGGER_SAMPLED_OUT;
  return rule->max_per_day && uses >= rule->max_per_day ? VV_TRIGGER_OVER_QUOTA
                                                        : VV_TRIGGER_ACCEPTED;
}

vv_trigger_outcome vv_service_trigger(vv_service *service, const vv_producer *producer,
                                      vv_text name) {
  vv_trigger_outcome best = VV_TRIGGER_UNDECLARED;
  uint32_t uses = uses_in_last_day(service, name);
  bool charged = false;
  for (vv_recording *recording = service->recordings; recording; recording = recording->next) {
    const vv_trigger_rule *rule = find_rule(recording, producer, name);
    vv_trigger_outcome outcome = judge(rule, uses);
    best = VV_MAX(best, outcome);
    if (outcome != VV_TRIGGER_ACCEPTED) continue;
    // A repeat that makes no further trace is free.
    bool makes_trace = recording->config.trigger_mode == VV_TRIGGER_MODE_CLONE
                           ? recording->snapshot_at == VV_NEVER
                           : !recording->trigger;
    charged |= rule->max_per_day && makes_trace;
    vv_recording_accept_trigger(recording, rule, producer);
  }
  if (charged) charge(service, name);
  return best;
}
