// Preloaded into the program under test, to number the calls that change files, here or elsewhere, and
// to make one of them go wrong.
//
// FAULT_STEP is the number of that call, from 1. FAULT is what happens there: `kill` ends the process before the call,
// and `full` has the disk full from then on. With FAULT=trace, each call prints a line on standard error instead.
#include <dlfcn.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>

namespace {

std::string setting(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets the environment.
  return value != nullptr ? value : "0";
}

std::string path_of(int descriptor) {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor), ignored);
}

bool is_file(int descriptor) {
  struct stat status{};
  return descriptor > STDERR_FILENO && fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
}

/// The start of a request that changes a store or a metastore, or else empty.
std::string change_in(std::string_view bytes) {
  const bool is_thrift = bytes.starts_with("\x80\x01") && bytes.size() > 12;
  if (is_thrift) bytes = bytes.substr(8, bytes[7]);
  for (const std::string_view start : {"PUT ", "POST ", "DELETE ", "add_", "alter_", "create_", "drop_"}) {
    if (bytes.starts_with(start)) return std::string(bytes.substr(0, bytes.find('\r')));
  }
  return "";
}

std::atomic<int> steps = 0;

enum class Needs : bool { Nothing, Space };

/// Runs the C library's function of that name, unless its turn for the fault has come.
template <typename Result, typename... Arguments>
Result step(const char* name, Needs needs, const std::string& path, Arguments... arguments) {
  const std::string fault = setting("FAULT");
  const bool counts = !path.empty() && (fault != "full" || needs == Needs::Space);
  if (counts && fault == "trace") dprintf(STDERR_FILENO, "step %s %s\n", name, path.c_str());
  if (counts && fault != "trace" && ++steps >= std::stoi(setting("FAULT_STEP"))) {
    if (fault == "kill") std::ignore = raise(SIGKILL);
    errno = ENOSPC;
    return -1;
  }
  return reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved ones.
extern "C" {

int mkdir(const char* path, mode_t mode) { return step<int>("mkdir", Needs::Space, path, path, mode); }
int rename(const char* from, const char* to) { return step<int>("rename", Needs::Space, to, from, to); }
int rmdir(const char* path) { return step<int>("rmdir", Needs::Nothing, path, path); }
int remove(const char* path) { return step<int>("remove", Needs::Nothing, path, path); }
int fsync(int file) { return step<int>("fsync", Needs::Nothing, path_of(file), file); }
int fdatasync(int file) { return step<int>("fdatasync", Needs::Nothing, path_of(file), file); }

int unlinkat(int folder, const char* path, int flags) {
  return step<int>("unlinkat", Needs::Nothing, path, folder, path, flags);
}

int linkat(int from_folder, const char* from, int to_folder, const char* to, int flags) {
  return step<int>("linkat", Needs::Space, to, from_folder, from, to_folder, to, flags);
}

ssize_t write(int file, const void* bytes, size_t size) {
  return step<ssize_t>("write", Needs::Space, is_file(file) ? path_of(file) : "", file, bytes, size);
}

ssize_t send(int socket, const void* bytes, size_t size, int flags) {
  return step<ssize_t>("send", Needs::Nothing, change_in({static_cast<const char*>(bytes), size}), socket, bytes, size,
                       flags);
}

// SQLite's. A kill between two of these is its own concern, so only a full disk counts them.
ssize_t pwrite64(int file, const void* bytes, size_t size, off64_t offset) {
  const bool counts = setting("FAULT") == "full" && size > 100;
  return step<ssize_t>("pwrite64", Needs::Space, counts ? path_of(file) : "", file, bytes, size, offset);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
