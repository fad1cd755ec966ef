// How lock waits and binder calls are named in a result.
#pragma once

#include "analysis/analyzer.h"
#include "analysis/binder.h"
#include "analysis/contention.h"

// By the name in the slice, which the kernel has not cut short.
vv_actor vv_lock_owner(const vv_analyzer *self, const vv_contention *wait);

// "IActivityManager.attachApplication", or 0.
vv_string vv_binder_method(vv_analyzer *self, const vv_binder_txn *txn);
