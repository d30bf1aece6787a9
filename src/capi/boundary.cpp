#include "capi/boundary.h"

#include "common/strings/utf8.h"
#include "session/service.h"

namespace dipper::capi {
namespace {

struct OwnedError : dipper_error {
  std::string message_text;
  std::string hint_text;
};

dipper_fault fault_of(ErrorCode code) {
  using enum ErrorCode;
  switch (code) {
    case Syntax:
    case UnknownName:
    case UnknownTable:
    case AlreadyExists:
    case WrongType:
    case InvalidArgument:
      return DIPPER_STATEMENT_FAULT;
    case Overflow:
    case BadRecord:
      return DIPPER_DATA_FAULT;
    case Unsupported:
      return DIPPER_UNSUPPORTED;
    case Cancelled:
      return DIPPER_CANCELLED;
    case Internal:
      return DIPPER_INTERNAL_FAULT;
    default:
      return DIPPER_OUTSIDE_FAULT;
  }
}

[[gnu::constructor]] void prepare_process() { session::prepare_process(); }

}  // namespace

dipper_error* to_c(const Error& error) {
  auto* owned = new OwnedError{{fault_of(error.code())}, utf8::repair(error.what()), utf8::repair(error.hint())};
  owned->message = owned->message_text.c_str();
  owned->hint = owned->hint_text.c_str();
  return owned;
}

}  // namespace dipper::capi

void dipper_free_error(dipper_error* error) { delete static_cast<dipper::capi::OwnedError*>(error); }
