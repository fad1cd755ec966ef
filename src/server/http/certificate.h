// The certificate that lets a device on this machine upload with no set-up.
#pragma once

#include "base/error.h"

#define VV_CERTIFICATE_FILE "certificate.pem"
#define VV_CERTIFICATE_KEY_FILE "certificate.key"

// Makes both files in the folder, unless it has them for this host, which is one on loopback. The
// certificate signs itself.
bool vv_certificate_make(const char *folder, const char *host, vv_error *error);
