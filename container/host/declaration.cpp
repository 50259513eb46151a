#include "host/declaration.hpp"

#include <algorithm>
#include <cstring>
#include <set>

namespace roost::host {
namespace {

constexpr std::size_t mostHandlers = 1000;
constexpr std::size_t firstHandlerSize = offsetof(roost_handler, on_settled) + sizeof(roost_handler::on_settled);

std::string text(const char* declared) { return declared != nullptr ? declared : ""; }

Declaration readHandler(const roost_handler* handler) {
  if (handler == nullptr || handler->size < firstHandlerSize) {
    throw PluginError("has a malformed handler table: each roost_handler must begin with its size");
  }
  roost_handler code{};  // members that an earlier ABI lacks stay zero
  std::memcpy(&code, handler, std::min<std::size_t>(handler->size, sizeof code));
  Declaration declared{text(code.name), text(code.queue), text(code.topic), text(code.selector), text(code.group_by)};
  if (declared.name.empty()) throw PluginError("declares a handler without a name");
  const std::string subject = "declares the handler \"" + declared.name + "\" ";
  if (code.on_message == nullptr) throw PluginError(subject + "without an on_message function");
  if (!declared.queue.empty() && !declared.topic.empty()) throw PluginError(subject + "with both a queue and a topic");
  if (code.pool != 0) declared.pool = code.pool;
  if (code.ordered != ROOST_ORDERED_DEFAULT) declared.ordered = code.ordered == ROOST_ORDERED;
  if (code.attempts != 0) declared.attempts = code.attempts == ROOST_UNLIMITED ? 0 : code.attempts;
  declared.code = code;
  return declared;
}

}  // namespace

std::vector<Declaration> readPlugin(roost_entry* entry) {
  if (entry == nullptr) {
    throw PluginError("is not a Roost plugin: it does not export " ROOST_ENTRY_NAME
                      "; declare a handler with ROOST_HANDLER");
  }
  const roost_plugin* plugin = entry();
  if (plugin == nullptr) throw PluginError("returned nothing from " ROOST_ENTRY_NAME);
  if (plugin->abi_version > ROOST_ABI_VERSION) {
    throw PluginError("was built for a later ABI (version " + std::to_string(plugin->abi_version) +
                      "; this Roost has " + std::to_string(ROOST_ABI_VERSION) +
                      "); upgrade Roost, or rebuild it with this SDK");
  }
  if (plugin->abi_version == 0 || plugin->size < offsetof(roost_plugin, handlers) + sizeof(void*)) {
    throw PluginError("has a malformed plugin table: roost_plugin must begin with its size and ROOST_ABI_VERSION");
  }
  if (plugin->handler_count == 0 || plugin->handlers == nullptr) {
    throw PluginError("declares no handler; add one with ROOST_HANDLER");
  }
  if (plugin->handler_count > mostHandlers) {
    throw PluginError("declares more than " + std::to_string(mostHandlers) + " handlers");
  }
  std::vector<Declaration> declarations;
  std::set<std::string> names;
  for (std::size_t index = 0; index < plugin->handler_count; ++index) {
    const Declaration& declared = declarations.emplace_back(readHandler(plugin->handlers[index]));
    if (!names.insert(declared.name).second) throw PluginError("declares the handler \"" + declared.name + "\" twice");
  }
  return declarations;
}

}  // namespace roost::host
