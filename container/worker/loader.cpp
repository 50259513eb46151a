#include "worker/loader.hpp"

#define BOOST_DLL_USE_STD_FS
#include <dlfcn.h>
#include <boost/core/demangle.hpp>
#include <boost/dll/shared_library.hpp>

namespace roost::worker {
namespace {

/// The dynamic linker's complaint, without the path of the private copy and with a missing symbol as C++ spells it.
std::string explain(std::string complaint, const std::string& file) {
  if (complaint.starts_with(file + ": ")) complaint.erase(0, file.size() + 2);
  constexpr std::string_view undefined = "undefined symbol: ";
  if (complaint.starts_with(undefined)) {
    const std::string symbol = complaint.substr(undefined.size(), complaint.find(',') - undefined.size());
    return "has an undefined symbol: " + boost::core::demangle(symbol.c_str()) + "; link the library that defines it";
  }
  return "cannot be loaded: " + complaint;
}

}  // namespace

std::vector<host::Declaration> loadPlugin(const std::string& file) {
  const std::string name = std::filesystem::path(file).filename();
  // Unloading cannot be relied on, so the library stays until the process ends.
  const auto mode = boost::dll::load_mode::rtld_now | static_cast<boost::dll::load_mode::type>(RTLD_NODELETE);
  std::error_code error;
  const boost::dll::shared_library library(file, error, mode);
  if (error) {
    const char* const complaint = ::dlerror();
    throw std::runtime_error(name + " " + explain(complaint != nullptr ? complaint : error.message(), file));
  }
  try {
    return host::readPlugin(library.has(ROOST_ENTRY_NAME) ? &library.get<roost_entry>(ROOST_ENTRY_NAME) : nullptr);
  } catch (const host::PluginError& fault) {
    throw std::runtime_error(name + " " + fault.what());
  }
}

}  // namespace roost::worker
