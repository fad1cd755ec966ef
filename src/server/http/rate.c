#include "server/http/rate.h"

#include "base/system.h"

enum { BURST_SECONDS = 2 };

typedef struct {
  vv_rates *rates;
  uint64_t caller, cost_ns;
} charge;

static bool pay(void *context, vv_error *error) {
  (void)error;
  const charge *self = context;
  vv_rates *rates = self->rates;
  uint32_t *number = vv_map_at(&rates->numbers, self->caller);
  if (*number == VV_NONE) *number = (uint32_t)rates->paid_until.count;
  uint64_t *paid_until = vv_vec_ensure(&rates->paid_until, *number), now = vv_awake_time();
  uint64_t then = VV_MAX(*paid_until, now) + self->cost_ns;
  if (then > now + BURST_SECONDS * VV_NS_PER_SECOND) return false;
  *paid_until = then;
  return true;
}

bool vv_rates_allow(vv_rates *rates, uint64_t caller, int64_t per_second) {
  charge self = {rates, caller, .cost_ns = VV_NS_PER_SECOND / (uint64_t)per_second};
  pthread_mutex_lock(&rates->lock);
  bool is_paid = vv_guard(pay, &self, &(vv_error){0});
  pthread_mutex_unlock(&rates->lock);
  return is_paid;
}

void vv_rates_free(vv_rates *rates) {
  vv_map_free(&rates->numbers);
  vv_vec_free(&rates->paid_until);
}
