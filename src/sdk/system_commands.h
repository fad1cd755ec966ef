// The producer's half of the protocol, on one link. Everything here is called with the SDK's lock.
#pragma once

#include "sdk/channel.h"

typedef struct {
  vv_link *link;  // NULL while there is neither a service nor a startup trace
  bool is_connected;
  uint32_t memory_size;
  bool takes_more_memory;  // if that costs nothing while it is not used
  uint32_t syncs_sent, syncs_answered;

  // Events from before any session, in memory that the service has yet to see.
  vv_channel *startup;
  int startup_fd;
} vv_system_producer;

// `categories` are patterns with commas between them, or NULL for the usual ones.
void vv_startup_begin(vv_system_producer *producer, const char *categories);
void vv_startup_discard(vv_system_producer *producer);

// Takes the client over, and announces the process and its data sources.
void vv_producer_greet(vv_system_producer *producer, vv_client *client);

// `source` is NULL for track events. `call` is to register or to update.
void vv_producer_announce(vv_system_producer *producer, const vv_source *source, vv_call call);
void vv_producer_withdraw(vv_system_producer *producer, const vv_source *source);

// When the answer comes, the service has dealt with all that was sent before.
void vv_producer_sync(vv_system_producer *producer);

// Does what the service has asked, and commits what is complete. Hangs up if the service has gone.
void vv_producer_serve(vv_system_producer *producer);

// Commits what they have written, too. Hanging up does this first.
void vv_producer_stop_sources(vv_system_producer *producer);
void vv_producer_hang_up(vv_system_producer *producer);
