// Lets threads through a stage one at a time, in the order of their tickets.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

// A turn or a lock is held little longer than it takes to wake a sleeping core, so a waiter stays
// awake at first.
enum { VV_YIELDS_BEFORE_SLEEP = 500 };

// All zeros is a stage that waits for ticket 0.
typedef struct {
  _Alignas(64) _Atomic uint32_t serving;
  _Atomic uint32_t sleepers;
} vv_turns;

// False if the stage was closed.
bool vv_turn_wait(vv_turns *turns, uint32_t ticket);
void vv_turn_pass(vv_turns *turns);
// Turns everyone away, now and later.
void vv_turns_close(vv_turns *turns);
