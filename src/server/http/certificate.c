#include "server/http/certificate.h"

#include <gnutls/x509.h>
#include <netinet/in.h>
#include <sodium.h>
#include <unistd.h>

#include "field/files.h"

enum { DAY_S = 24 * 3600, VALID_DAYS = 3650 };

typedef struct {
  gnutls_x509_privkey_t key;
  gnutls_x509_crt_t certificate;
  gnutls_datum_t key_pem, certificate_pem;
} making;

// These return 0 or GnuTLS's error.
static int name_loopback(gnutls_x509_crt_t certificate) {
  const uint32_t ipv4 = htonl(INADDR_LOOPBACK);
  return gnutls_x509_crt_set_dn(certificate, "CN=Vivace on loopback", NULL)
      ?: gnutls_x509_crt_set_subject_alt_name(certificate, GNUTLS_SAN_DNSNAME, "localhost", strlen("localhost"), GNUTLS_FSAN_APPEND)
      ?: gnutls_x509_crt_set_subject_alt_name(certificate, GNUTLS_SAN_IPADDRESS, &ipv4, sizeof ipv4, GNUTLS_FSAN_APPEND)
      ?: gnutls_x509_crt_set_subject_alt_name(certificate, GNUTLS_SAN_IPADDRESS, &in6addr_loopback, sizeof in6addr_loopback, GNUTLS_FSAN_APPEND);
}

static int describe(gnutls_x509_crt_t certificate) {
  uint8_t serial[16] = {1};  // positive, whatever follows
  randombytes_buf(serial + 1, sizeof serial - 1);
  return gnutls_x509_crt_set_version(certificate, 3)
      ?: gnutls_x509_crt_set_serial(certificate, serial, sizeof serial)
      ?: gnutls_x509_crt_set_activation_time(certificate, time(NULL) - DAY_S)
      ?: gnutls_x509_crt_set_expiration_time(certificate, time(NULL) + (time_t)VALID_DAYS * DAY_S)
      ?: gnutls_x509_crt_set_ca_status(certificate, false)
      ?: name_loopback(certificate);
}

static int generate(making *self) {
  return gnutls_x509_privkey_init(&self->key)
      ?: gnutls_x509_privkey_generate(self->key, GNUTLS_PK_ECDSA, GNUTLS_CURVE_TO_BITS(GNUTLS_ECC_CURVE_SECP256R1), 0)
      ?: gnutls_x509_crt_init(&self->certificate)
      ?: gnutls_x509_crt_set_key(self->certificate, self->key)
      ?: describe(self->certificate)
      ?: gnutls_x509_crt_sign2(self->certificate, self->certificate, self->key, GNUTLS_DIG_SHA256, 0)
      ?: gnutls_x509_privkey_export2(self->key, GNUTLS_X509_FMT_PEM, &self->key_pem)
      ?: gnutls_x509_crt_export2(self->certificate, GNUTLS_X509_FMT_PEM, &self->certificate_pem);
}

static bool save(const char *folder, const char *name, gnutls_datum_t pem, vv_error *error) {
  return vv_replace_durably(folder, name, (vv_text){(char *)pem.data, pem.size}, error);
}

static bool make(const char *folder, vv_error *error) {
  making self = {0};
  int code = generate(&self);
  bool is_made = code ? vv_fail(error, "cannot make a certificate: %s", gnutls_strerror(code))
                      : save(folder, VV_CERTIFICATE_KEY_FILE, self.key_pem, error) &&
                            save(folder, VV_CERTIFICATE_FILE, self.certificate_pem, error);
  gnutls_free(self.key_pem.data);
  gnutls_free(self.certificate_pem.data);
  gnutls_x509_crt_deinit(self.certificate);
  gnutls_x509_privkey_deinit(self.key);
  return is_made;
}

bool vv_certificate_make(const char *folder, vv_error *error) {
  int lock = vv_lock_path(folder, true, error);
  bool is_there = lock >= 0 && (!access(vv_path_in(folder, VV_CERTIFICATE_FILE).text, F_OK) ||
                                make(folder, error));
  vv_unlock_path(lock);
  return is_there;
}
