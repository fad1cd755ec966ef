// Accepts connections, and serves each on a thread of its own.
#pragma once

#include "server/http/address.h"

typedef struct vv_listener vv_listener;

// With a certificate it speaks TLS, and behind a proxy plain HTTP. With neither, the one loopback
// port speaks both: devices insist on TLS, and a browser would balk at a self-signed certificate.
vv_listener *vv_listener_start(vv_server *server, const vv_address *address, vv_error *error);

// Waits for the calls that are being handled. Uploads that are still arriving are cut off.
void vv_listener_stop(vv_listener *listener);
