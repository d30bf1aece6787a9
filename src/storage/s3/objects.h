#pragma once

#include <memory>
#include <string>

#include "storage/s3/client.h"

/// Reads and writes single objects.
namespace dipper::storage::s3 {

/// An object's stamp from a reply's headers. The time is in whole seconds, the precision of Last-Modified.
Stamp stamp_in(const net::HttpReply& reply, std::uint64_t size);

/// Null if there is no such object.
std::unique_ptr<Reader> open_object(std::shared_ptr<Client> client, const std::string& path);
/// The object appears atomically when the writer is finished.
std::unique_ptr<Writer> create_object(std::shared_ptr<Client> client, std::string path);
/// Has the server copy an object of that size. A server may be silent while it copies, so a large object goes in parts,
/// each of which ends within the timeout.
void copy_object(Client& client, const std::string& from, std::uint64_t size, const std::string& to);
/// Aborts the unfinished uploads to the path or below it, whose parts would otherwise be billed for ever.
void abort_uploads(Client& client, const std::string& path);

}  // namespace dipper::storage::s3
