#include "host/instance.hpp"

#include "host/context.hpp"

namespace roost::host {

Instance::Instance(const Declaration& declaration, const Binding& binding, Environment& environment)
    : code_(declaration.code), context_(new roost_context{binding, environment}) {
  if (code_.create != nullptr) object_ = code_.create(&hostTable, context_.get());
  if (context_->failure) throw ConstructionError(*context_->failure);
}

Instance::~Instance() {
  if (code_.destroy != nullptr) code_.destroy(object_);
}

Result Instance::call(const Input& input) {
  roost_call& call = context_->call;
  const roost_message* message = nullptr;
  try {
    message = &call.begin(input);
  } catch (const FormatError& error) {
    call.setOutcome(Outcome::Reject, std::string("the message is malformed: ") + error.what());
    return call.finish();
  }
  context_->calling = true;
  code_.on_message(object_, &hostTable, &call, message);
  context_->calling = false;
  return call.finish();
}

void Instance::settle(std::string_view receipt) {
  if (code_.on_settled != nullptr) code_.on_settled(object_, detail::borrow(receipt));
}

}  // namespace roost::host
