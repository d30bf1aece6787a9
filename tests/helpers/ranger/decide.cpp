// Answers as tests/helpers/ranger/Decide.java does, with Dipper's engine: a line of policies, then a line of requests.
#include <nlohmann/json.hpp>

#include <iostream>

#include "security/ranger/engine.h"

namespace {

namespace ranger = dipper::security::ranger;
using nlohmann::json;

json answer(const ranger::Engine& engine, const json& asked) {
  ranger::Request request{asked.at("user"), asked.at("groups"), {},
                          asked.at("time"), asked.at("path"),   asked.at("owner")};
  request.roles = engine.roles_of(request.user, request.groups);
  const std::string access = asked.at("access");
  if (access == "_any") return engine.decide_any(request).is_allowed;
  if (access != "mask" && access != "filter") return engine.decide(request, access).is_allowed;
  const ranger::Item* item =
      engine.choose(request, access == "mask" ? ranger::Policy::Kind::Mask : ranger::Policy::Kind::Filter).item;
  return item == nullptr ? "" : item->mask_type + " " + item->expression.value_or("");
}

}  // namespace

int main() try {
  for (std::string policies, requests; std::getline(std::cin, policies) && std::getline(std::cin, requests);) {
    const ranger::Document document = ranger::read_policies(policies, "lake");
    const ranger::Engine engine(document.policies, document.roles);
    json answers = json::array();
    for (const json& asked : json::parse(requests)) answers.push_back(answer(engine, asked));
    std::cout << answers << '\n';
  }
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
