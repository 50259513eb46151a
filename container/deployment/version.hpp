// One version of a library: a private, checked copy of its files. Immutable, so for any thread.
#pragma once

#include "config/descriptor.hpp"

#include <memory>

namespace roost::deployment {

struct Version {
  std::string library;         // "billing", for deploy/billing.so
  std::string id;              // a hash of the library, its descriptor and its .libs/
  std::filesystem::path file;  // absolute: what the worker loads; NAME.libs/ stands beside it
  config::Descriptor descriptor;
  std::string preload;  // for the worker's LD_PRELOAD: the sanitizer runtime that it needs, or empty
};

/// The files stay on disk while anything holds this.
using VersionPointer = std::shared_ptr<const Version>;

struct KeptVersion {
  std::string id;
  Timestamp deployed;
  std::uint64_t bytes = 0;
  bool hasDescriptor = false;
};

/// The versions of a library that have served.
struct History {
  std::vector<KeptVersion> versions;  // newest first
  bool undeployed = false;

  /// The id to fall back on, or an empty string.
  std::string lastGood() const { return undeployed || versions.empty() ? "" : versions.front().id; }
};

}  // namespace roost::deployment
