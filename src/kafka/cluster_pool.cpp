#include <algorithm>

#include "kafka/cluster.h"
#include "kafka/login.h"

namespace dipper::kafka {

std::shared_ptr<Cluster> ClusterPool::get(const ClientConfig& config, const NoticeSink& notice) {
  constexpr std::size_t kKept = 16;
  const Security security = Security::read(config.login);
  const auto logs_in_alike = [&](const auto& cluster) { return cluster->login()->security() == security; };
  const auto is_wanted = [&](const auto& cluster) { return cluster->config() == config && logs_in_alike(cluster); };

  std::shared_ptr<Cluster> evicted;  // Closes after the lock is released.
  std::unique_lock lock(mutex_);
  const auto alike = std::ranges::find_if(clusters_, logs_in_alike);
  std::shared_ptr<const Login> login = alike == clusters_.end() ? nullptr : (*alike)->login();
  if (!login) {
    lock.unlock();  // A KDC may be slow.
    login = std::make_shared<Login>(security, notice);
    lock.lock();
  }
  if (const auto found = std::ranges::find_if(clusters_, is_wanted); found != clusters_.end()) {
    std::rotate(found, found + 1, clusters_.end());
    return clusters_.back();
  }
  if (clusters_.size() == kKept) {
    evicted = clusters_.front();
    clusters_.erase(clusters_.begin());
  }
  return clusters_.emplace_back(std::make_shared<Cluster>(config, std::move(login)));
}

}  // namespace dipper::kafka
