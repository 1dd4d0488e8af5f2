#include "http/identity.h"

#include <fmt/format.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>

#include <array>
#include <memory>
#include <stdexcept>

namespace stowage::http {
namespace {

void require_openssl(bool succeeded) {
  if (!succeeded) throw std::runtime_error("OpenSSL cannot make a key and a certificate");
}

template <class Object>
std::unique_ptr<Object, void (*)(Object*)> owned(Object* object, void (*release)(Object*)) {
  require_openssl(object != nullptr);
  return {object, release};
}

template <class Write>
std::string pem_text(const Write& write) {
  const auto memory = owned(BIO_new(BIO_s_mem()), BIO_free_all);
  require_openssl(write(memory.get()) == 1);
  std::string text(BIO_ctrl_pending(memory.get()), '\0');
  require_openssl(BIO_read(memory.get(), text.data(), static_cast<int>(text.size())) > 0);
  return text;
}

void describe_loopback(X509* certificate) {
  constexpr int64_t kDay = 86'400;
  const std::array<unsigned char, 8> name{"stowage"};
  X509_NAME* subject = X509_get_subject_name(certificate);
  require_openssl(X509_set_version(certificate, X509_VERSION_3) == 1 &&
                  ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1) == 1 &&
                  X509_gmtime_adj(X509_getm_notBefore(certificate), -kDay) != nullptr &&
                  X509_gmtime_adj(X509_getm_notAfter(certificate), 3650 * kDay) != nullptr &&
                  X509_NAME_add_entry_by_txt(subject, "CN", MBSTRING_ASC, name.data(), -1, -1, 0) == 1 &&
                  X509_set_issuer_name(certificate, subject) == 1);

  X509V3_CTX context;
  X509V3_set_ctx(&context, certificate, certificate, nullptr, nullptr, 0);
  for (const auto& [id, value] :
       {std::pair{NID_subject_alt_name, "IP:127.0.0.1,DNS:localhost"},
        std::pair{NID_basic_constraints, "critical,CA:TRUE"},
        std::pair{NID_key_usage, "critical,digitalSignature,keyCertSign"}, std::pair{NID_ext_key_usage, "serverAuth"},
        std::pair{NID_subject_key_identifier, "hash"}}) {
    const auto extension = owned(X509V3_EXT_conf_nid(nullptr, &context, id, value), X509_EXTENSION_free);
    require_openssl(X509_add_ext(certificate, extension.get(), -1) == 1);
  }
}

}  // namespace

Identity make_identity() {
  // An elliptic key takes a millisecond to make, where an RSA key takes hundreds.
  const auto key = owned(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
  const auto certificate = owned(X509_new(), X509_free);
  require_openssl(X509_set_pubkey(certificate.get(), key.get()) == 1);
  describe_loopback(certificate.get());
  require_openssl(X509_sign(certificate.get(), key.get(), EVP_sha256()) > 0);

  std::array<unsigned char, 24> secret{};
  require_openssl(RAND_bytes(secret.data(), secret.size()) == 1);
  return {pem_text([&](BIO* out) { return PEM_write_bio_X509(out, certificate.get()); }), pem_text([&](BIO* out) {
            return PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
          }),
          fmt::format("{:02x}", fmt::join(secret, ""))};
}

std::string derived_secret(std::string_view token, std::string_view purpose) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  require_openssl(HMAC(EVP_sha256(), token.data(), static_cast<int>(token.size()),
                       reinterpret_cast<const unsigned char*>(purpose.data()), purpose.size(), digest.data(),
                       nullptr) != nullptr);
  return fmt::format("{:02x}", fmt::join(digest.begin(), digest.begin() + 16, ""));
}

bool is_same_secret(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

}  // namespace stowage::http
