#include "server/http/certificate.h"

#include <arpa/inet.h>
#include <gnutls/x509.h>
#include <sodium.h>

#include "field/files.h"

enum { DAY_S = 24 * 3600, VALID_DAYS = 3650 };

typedef struct {
  const char *host;
  gnutls_x509_privkey_t key;
  gnutls_x509_crt_t certificate;
  gnutls_datum_t key_pem, certificate_pem;
} making;

// These return 0 or GnuTLS's error.
static int add_name(gnutls_x509_crt_t certificate, const char *host) {
  struct in6_addr address;
  unsigned size = inet_pton(AF_INET, host, &address)    ? sizeof(struct in_addr)
                  : inet_pton(AF_INET6, host, &address) ? sizeof address
                                                        : 0;
  if (size) {
    return gnutls_x509_crt_set_subject_alt_name(certificate, GNUTLS_SAN_IPADDRESS, &address, size,
                                                GNUTLS_FSAN_APPEND);
  }
  return gnutls_x509_crt_set_subject_alt_name(certificate, GNUTLS_SAN_DNSNAME, host,
                                              (unsigned)strlen(host), GNUTLS_FSAN_APPEND);
}

static int add_names(gnutls_x509_crt_t certificate, const char *host) {
  static const char *const USUAL[] = {"localhost", "127.0.0.1", "::1"};
  int code = add_name(certificate, host);
  for (size_t i = 0; !code && i < VV_LENGTH(USUAL); i++) {
    if (strcmp(USUAL[i], host) != 0) code = add_name(certificate, USUAL[i]);
  }
  return code;
}

static int describe(gnutls_x509_crt_t certificate) {
  uint8_t serial[16] = {1};  // positive, whatever follows
  randombytes_buf(serial + 1, sizeof serial - 1);
  return gnutls_x509_crt_set_version(certificate, 3)
      ?: gnutls_x509_crt_set_serial(certificate, serial, sizeof serial)
      ?: gnutls_x509_crt_set_activation_time(certificate, time(NULL) - DAY_S)
      ?: gnutls_x509_crt_set_expiration_time(certificate, time(NULL) + (time_t)VALID_DAYS * DAY_S)
      ?: gnutls_x509_crt_set_ca_status(certificate, false)
      ?: gnutls_x509_crt_set_dn(certificate, "CN=Vivace on loopback", NULL);
}

static int generate(making *self) {
  return gnutls_x509_privkey_init(&self->key)
      ?: gnutls_x509_privkey_generate(self->key, GNUTLS_PK_ECDSA, GNUTLS_CURVE_TO_BITS(GNUTLS_ECC_CURVE_SECP256R1), 0)
      ?: gnutls_x509_crt_init(&self->certificate)
      ?: gnutls_x509_crt_set_key(self->certificate, self->key)
      ?: describe(self->certificate)
      ?: add_names(self->certificate, self->host)
      ?: gnutls_x509_crt_sign2(self->certificate, self->certificate, self->key, GNUTLS_DIG_SHA256, 0)
      ?: gnutls_x509_privkey_export2(self->key, GNUTLS_X509_FMT_PEM, &self->key_pem)
      ?: gnutls_x509_crt_export2(self->certificate, GNUTLS_X509_FMT_PEM, &self->certificate_pem);
}

static bool save(const char *folder, const char *name, gnutls_datum_t pem, vv_error *error) {
  return vv_replace_durably(folder, name, (vv_text){(char *)pem.data, pem.size}, error);
}

static bool make(const char *folder, const char *host, vv_error *error) {
  making self = {.host = host};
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

static bool has_certificate_for(const char *folder, const char *host) {
  gnutls_datum_t pem = {0};
  gnutls_x509_crt_t certificate = NULL;
  bool is_fit = !gnutls_load_file(vv_path_in(folder, VV_CERTIFICATE_FILE).text, &pem) &&
                !gnutls_x509_crt_init(&certificate) &&
                !gnutls_x509_crt_import(certificate, &pem, GNUTLS_X509_FMT_PEM) &&
                gnutls_x509_crt_check_hostname(certificate, host);
  gnutls_x509_crt_deinit(certificate);
  gnutls_free(pem.data);
  return is_fit;
}

bool vv_certificate_make(const char *folder, const char *host, vv_error *error) {
  int lock = vv_lock_path(folder, true, error);
  bool is_there = lock >= 0 && (has_certificate_for(folder, host) || make(folder, host, error));
  vv_unlock_path(lock);
  return is_there;
}
