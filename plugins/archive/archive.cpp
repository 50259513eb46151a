// Appends each message to a JSON Lines file and syncs it before the commit. Each instance writes files of its own.
#include <roost/roost.hpp>

#include "../known_keys.hpp"
#include "json/message_json.hpp"
#include "line_file.hpp"

namespace {

class Archive : public roost::Handler {
 public:
  explicit Archive(roost::Context& context)
      : prefix_(context.name()),
        folder_(context.setting("directory", "archive")),
        rotateAfter_(context.setting<roost::Duration>("rotate_after", 24h)) {
    requireKnownKeys(context.settings(), {"directory", "rotate_size", "rotate_after"});
    const auto size = roost::parseSize(context.setting("rotate_size", "64MiB"));
    if (!size || *size == 0) throw roost::SettingError("the setting \"rotate_size\" must be a size such as \"64MiB\"");
    if (folder_.empty()) throw roost::SettingError("the setting \"directory\" is empty");
    rotateSize_ = *size;
  }

  void onMessage(const roost::Message& message, roost::Session& /*session*/) override {
    std::string line;
    roost::json::appendMessage(message.raw(), line);
    line += '\n';
    try {
      if (!file_) trimTornLines(folder_, prefix_);
      if (!file_ || file_->size() + line.size() > rotateSize_ || file_->age() >= rotateAfter_) {
        file_.emplace(folder_, prefix_);
      }
      file_->append(line);
    } catch (const std::system_error& error) {
      file_.reset();
      throw roost::Unavailable(error.what());
    }
  }

 private:
  std::string prefix_;
  std::filesystem::path folder_;
  roost::Duration rotateAfter_;
  std::uint64_t rotateSize_ = 0;
  std::optional<LineFile> file_;
};

}  // namespace

ROOST_HANDLER(Archive, .name = "archive", .pool = 1);
