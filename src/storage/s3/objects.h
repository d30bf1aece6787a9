#pragma once

#include <memory>
#include <string>

#include "storage/s3/client.h"

/// The bytes of single objects.
namespace dipper::storage::s3 {

/// In whole seconds, which is all that a header tells.
Stamp stamp_in(const net::HttpReply& reply, std::uint64_t size);

/// Null if there is no such object.
std::unique_ptr<Reader> open_object(std::shared_ptr<Client> client, const std::string& path);
/// It appears, whole, when it is finished.
std::unique_ptr<Writer> create_object(std::shared_ptr<Client> client, std::string path);
/// Ends the unfinished uploads to the path, or to any below it, whose parts would be paid for for ever.
void abort_uploads(Client& client, const std::string& path);

}  // namespace dipper::storage::s3
