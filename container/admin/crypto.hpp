// Password hashes, digests and random tokens, from libsodium. For any thread.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace roost::admin {

inline constexpr std::size_t maxPasswordBytes = 1024;

/// Argon2id. Both take tens of milliseconds and 64 MiB. With an empty `hash`, verifying takes as long, and fails.
std::string hashPassword(std::string_view password);
bool verifyPassword(const std::string& hash, std::string_view password);
bool isPasswordHash(const std::string& text);

/// A digest under a key that only this process knows: secrets can be remembered and compared by it.
std::string fingerprint(std::string_view secret);

/// In hexadecimal.
std::string randomToken(std::size_t bytes = 24);

std::optional<std::string> decodeBase64(std::string_view text);

}  // namespace roost::admin
