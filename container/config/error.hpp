// What is wrong with a configuration file or a descriptor.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace roost::config {

/// Holds every fault found, each as `file:line: what is wrong`. what() joins them with "; ".
class Error : public std::runtime_error {
 public:
  explicit Error(std::vector<std::string> faults);
  const std::vector<std::string>& faults() const { return faults_; }

 private:
  std::vector<std::string> faults_;
};

}  // namespace roost::config
