#include "selector/like.hpp"

#include <algorithm>
#include <cstring>

namespace roost::selector {
namespace {

constexpr char anyCharacter = '\xFF';  // stands for _ in a run; UTF-8 never holds this byte

bool continues(char byte) { return (byte & 0xC0) == 0x80; }

void dropCharacter(std::string_view& text) {
  do {
    text.remove_prefix(1);
  } while (!text.empty() && continues(text.front()));
}

/// If `text` starts with the run, removes that.
bool takeFront(std::string_view& text, std::string_view run) {
  std::string_view rest = text;
  for (const char wanted : run) {
    if (rest.empty()) return false;
    if (wanted == anyCharacter) {
      dropCharacter(rest);
    } else if (wanted == rest.front()) {
      rest.remove_prefix(1);
    } else {
      return false;
    }
  }
  text = rest;
  return true;
}

/// If `text` holds the run, removes all up to the end of its first occurrence.
bool takeThrough(std::string_view& text, std::string_view run) {
  const std::string_view lead = run.substr(0, run.find(anyCharacter));
  for (; text.size() >= run.size(); dropCharacter(text)) {
    const void* found = ::memmem(text.data(), text.size(), lead.data(), lead.size());
    if (found == nullptr) return false;
    text.remove_prefix(static_cast<const char*>(found) - text.data());
    if (takeFront(text, run)) return true;
  }
  return false;
}

bool endsWith(std::string_view text, std::string_view run) {
  std::size_t start = text.size();
  for (std::size_t left = characterCount(run); left > 0 && start > 0;) {
    if (!continues(text[--start])) --left;
  }
  text.remove_prefix(start);
  return takeFront(text, run) && text.empty();
}

}  // namespace

std::size_t characterCount(std::string_view text) { return text.size() - std::ranges::count_if(text, continues); }

LikePattern::LikePattern(std::string_view pattern, std::string_view escape) : runs_(1) {
  for (; !pattern.empty(); pattern.remove_prefix(1)) {
    if (!escape.empty() && pattern.starts_with(escape) && pattern.size() > escape.size()) {
      pattern.remove_prefix(escape.size());
      runs_.back() += pattern.front();
    } else if (pattern.front() != '%') {
      runs_.back() += pattern.front() == '_' ? anyCharacter : pattern.front();
    } else if (runs_.size() == 1 || !runs_.back().empty()) {
      runs_.emplace_back();
    }
  }
}

bool LikePattern::matches(std::string_view text) const {
  if (!takeFront(text, runs_.front())) return false;
  if (runs_.size() == 1) return text.empty();
  for (std::size_t run = 1; run + 1 < runs_.size(); ++run) {
    if (!takeThrough(text, runs_[run])) return false;
  }
  return endsWith(text, runs_.back());
}

}  // namespace roost::selector
