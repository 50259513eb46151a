#include "admin/crypto.hpp"

#include <sodium.h>

#include <array>
#include <stdexcept>
#include <vector>

namespace roost::admin {
namespace {

constexpr auto passes = crypto_pwhash_argon2id_OPSLIMIT_INTERACTIVE;
constexpr auto memoryBytes = crypto_pwhash_argon2id_MEMLIMIT_INTERACTIVE;

void prepare() {
  if (sodium_init() < 0) throw std::runtime_error("cannot initialize libsodium");
}

unsigned char* asUnsigned(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }

/// Empty when memory is short.
std::string tryHash(std::string_view password) {
  std::array<char, crypto_pwhash_argon2id_STRBYTES> hash{};
  return crypto_pwhash_argon2id_str(hash.data(), password.data(), password.size(), passes, memoryBytes) == 0
             ? hash.data()
             : "";
}

}  // namespace

std::string hashPassword(std::string_view password) {
  prepare();
  std::string hash = tryHash(password);
  if (hash.empty()) throw std::runtime_error("not enough memory to hash the password");
  return hash;
}

bool verifyPassword(const std::string& hash, std::string_view password) {
  prepare();
  if (!hash.empty()) return crypto_pwhash_argon2id_str_verify(hash.c_str(), password.data(), password.size()) == 0;
  tryHash(password);
  return false;
}

bool isPasswordHash(const std::string& text) {
  prepare();
  return crypto_pwhash_argon2id_str_needs_rehash(text.c_str(), passes, memoryBytes) >= 0;
}

std::string fingerprint(std::string_view secret) {
  static const std::string key = randomToken(crypto_generichash_KEYBYTES / 2);
  std::string digest(crypto_generichash_BYTES, '\0');
  crypto_generichash(asUnsigned(digest), digest.size(), reinterpret_cast<const unsigned char*>(secret.data()),
                     secret.size(), reinterpret_cast<const unsigned char*>(key.data()), key.size());
  return digest;
}

std::string randomToken(std::size_t bytes) {
  prepare();
  std::vector<unsigned char> random(bytes);
  randombytes_buf(random.data(), bytes);
  std::string text(2 * bytes + 1, '\0');
  sodium_bin2hex(text.data(), text.size(), random.data(), bytes);
  text.pop_back();
  return text;
}

std::optional<std::string> decodeBase64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  std::size_t size = 0;
  if (sodium_base642bin(asUnsigned(bytes), bytes.size(), text.data(), text.size(), " ", &size, nullptr,
                        sodium_base64_VARIANT_ORIGINAL) != 0) {
    return std::nullopt;
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace roost::admin
