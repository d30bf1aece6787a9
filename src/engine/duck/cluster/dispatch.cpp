#include "engine/duck/cluster/dispatch.h"

namespace dipper::engine::duck {
namespace {

using Message = ClusterRun::Message;

class Gathering final : public Batches {
 public:
  Gathering(const Stage& stage, const Distribution& distribution, Cluster::Output output)
      : ledger_(distribution.ledger) {
    ledger_->expect(stage);
    run = distribution.cluster->start(stage, output);
  }

  bool wait(std::chrono::milliseconds patience) override {
    for (; !ready_ && run->wait(patience); patience = {}) {
      Message message = run->next();
      if (message.kind == Message::Kind::Report) {
        ledger_->take(message);
      } else {
        ready_ = std::move(message);
      }
    }
    return ready_.has_value();
  }

  std::optional<std::string> next() override {
    if (ready_.value().kind == Message::Kind::End) return std::nullopt;
    return std::exchange(ready_, std::nullopt)->bytes;
  }

  std::unique_ptr<ClusterRun> run;

 private:
  std::shared_ptr<TaskLedger> ledger_;
  std::optional<Message> ready_;
};

}  // namespace

std::shared_ptr<Batches> start_gathering(const Stage& stage, const Distribution& distribution) {
  return std::make_shared<Gathering>(stage, distribution, Cluster::Output::Fetched);
}

std::unique_ptr<ClusterRun> run_to_end(const Stage& stage, const Distribution& distribution,
                                       const Cancellation& cancellation) {
  Gathering gathering(stage, distribution, Cluster::Output::Kept);
  while (!gathering.wait(std::chrono::milliseconds(50))) cancellation.check();
  return std::move(gathering.run);
}

}  // namespace dipper::engine::duck
