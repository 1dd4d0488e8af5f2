#include "base/replace_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

namespace stowage {
namespace {

std::error_code error_unless(bool succeeded) {
  return succeeded ? std::error_code() : std::error_code(errno, std::generic_category());
}

bool write_whole(int descriptor, std::string_view text) {
  ssize_t written = 0;
  while (!text.empty() && (written = write(descriptor, text.data(), text.size())) > 0) text.remove_prefix(written);
  return text.empty();
}

mode_t mode_of_new_files() {
  const mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

// A new file beside the one that it is to replace. It is removed unless it has taken that one's place.
class DraftFile {
 public:
  explicit DraftFile(const std::string& path) {
    std::error_code error;
    target_ = std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error).string();
    if (error) target_ = path;
    name_ = target_ + ".XXXXXX";
    descriptor_ = mkstemp(name_.data());
  }
  ~DraftFile() {
    if (descriptor_ < 0) return;
    close(descriptor_);
    if (!is_in_place_) unlink(name_.c_str());
  }
  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;

  int descriptor() const { return descriptor_; }
  bool put_in_place() { return is_in_place_ = rename(name_.c_str(), target_.c_str()) == 0; }

 private:
  std::string target_;
  std::string name_;
  int descriptor_ = -1;
  bool is_in_place_ = false;
};

std::error_code write_to_device(const std::string& path, std::string_view text) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  const std::error_code error = error_unless(descriptor >= 0 && write_whole(descriptor, text));
  if (descriptor >= 0) close(descriptor);
  return error;
}

}  // namespace

std::error_code replace_file(const std::string& path, std::string_view text, Readers readers) {
  struct stat old {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) return write_to_device(path, text);
  const mode_t mode = readers == Readers::kOwner ? 0600 : exists ? old.st_mode & 0777 : mode_of_new_files();
  DraftFile draft(path);
  const int descriptor = draft.descriptor();
  if (descriptor < 0) return error_unless(false);
  // Some file systems have no modes, and the draft is then left as private as it is.
  fchmod(descriptor, mode);
  // A file that had something in it must not come out empty after a power cut.
  return error_unless(write_whole(descriptor, text) && (!exists || fsync(descriptor) == 0) && draft.put_in_place());
}

std::error_code check_replaceable(const std::string& path) {
  struct stat old {};
  if (stat(path.c_str(), &old) == 0) {
    if (S_ISDIR(old.st_mode)) return std::make_error_code(std::errc::is_a_directory);
    if (access(path.c_str(), W_OK) != 0) return error_unless(false);
    if (!S_ISREG(old.st_mode)) return {};
  }
  const DraftFile draft(path);
  return error_unless(draft.descriptor() >= 0);
}

}  // namespace stowage
