#include "apiserver/database.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "base/diagnostics.h"
#include "base/format.h"
#include "base/random.h"

namespace stowage::apiserver {
namespace {

constexpr int kApplicationId = 0x53746f77;  // "Stow"

int64_t checksum_of(std::string_view key, std::string_view body) {
  return static_cast<int64_t>(stable_hash(body, stable_hash(key)));
}

std::string_view text_cell(sqlite3_stmt* row, int column) {
  const void* bytes = sqlite3_column_blob(row, column);
  return {bytes != nullptr ? static_cast<const char*>(bytes) : "",
          static_cast<size_t>(sqlite3_column_bytes(row, column))};
}

// It will hold Secrets, and SQLite gives its other files the mode of this one.
std::string private_file_in(const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  std::string path = (std::filesystem::path(folder) / "cluster.db").string();
  // Closing a descriptor of a file that this process has locked would end the lock.
  const int descriptor = error ? -1 : open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (descriptor >= 0) close(descriptor);
  if (descriptor >= 0 || (!error && errno == EEXIST)) return path;
  throw InputError({.file = folder,
                    .message = "cannot keep the cluster here: " + (error ? error.message() : std::strerror(errno)),
                    .fix = "give --data a folder that you may write to"});
}

}  // namespace

Database::Database(const std::string& folder)
    : path_(private_file_in(folder)),
      connection_(nullptr, sqlite3_close),
      begin_(nullptr, sqlite3_finalize),
      put_(nullptr, sqlite3_finalize),
      erase_(nullptr, sqlite3_finalize),
      commit_(nullptr, sqlite3_finalize) {
  sqlite3* connection = nullptr;
  const int code = sqlite3_open_v2(path_.c_str(), &connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(connection);
  check(code);
  // The lock is then held until the process ends, however it ends.
  query("PRAGMA locking_mode = EXCLUSIVE");
  query("BEGIN EXCLUSIVE");
  check_format();
  query("COMMIT");
  query("PRAGMA journal_mode = WAL");
  query("PRAGMA synchronous = NORMAL");
  // Each checkpoint waits for the disk.
  query("PRAGMA wal_autocheckpoint = 8000");
  begin_ = prepare("BEGIN");
  put_ = prepare("INSERT INTO records VALUES (?1, ?2, ?3) ON CONFLICT (key) DO UPDATE SET body = ?2, checksum = ?3");
  erase_ = prepare("DELETE FROM records WHERE key = ?1");
  commit_ = prepare("COMMIT");
}

void Database::check_format() {
  if (query("SELECT count(*) FROM sqlite_schema") == "0") {
    query("CREATE TABLE records (key TEXT PRIMARY KEY NOT NULL, body TEXT NOT NULL, checksum INTEGER NOT NULL)");
    query(fmt::format("PRAGMA application_id = {}", kApplicationId).c_str());
    query(fmt::format("PRAGMA user_version = {}", kDataFormat).c_str());
    return;
  }
  if (query("PRAGMA application_id") != std::to_string(kApplicationId)) {
    throw InputError({.file = path_, .message = "this database is not Stowage's", .fix = "give --data another folder"});
  }
  if (const std::string format = query("PRAGMA user_version"); format != std::to_string(kDataFormat)) {
    throw InputError(
        {.file = path_,
         .message = fmt::format("the data has format {}, and this program reads format {}", format, kDataFormat),
         .fix = "use the version of Stowage that wrote it, or give --data another folder"});
  }
  if (query("PRAGMA quick_check(1)") != "ok") fail_as_damaged("SQLite's check of it fails");
}

void Database::read(const std::function<void(std::string_view, std::string_view)>& visit) {
  const Statement rows = prepare("SELECT key, body, checksum FROM records ORDER BY key");
  while (step(rows)) {
    const std::string_view key = text_cell(rows.get(), 0);
    const std::string_view body = text_cell(rows.get(), 1);
    if (sqlite3_column_int64(rows.get(), 2) != checksum_of(key, body))
      fail_as_damaged("a record does not match its checksum");
    visit(key, body);
  }
}

void Database::write(const std::vector<Write>& writes) {
  step(begin_);
  for (const Write& each : writes) {
    const Statement& statement = each.body ? put_ : erase_;
    check(sqlite3_bind_text64(statement.get(), 1, each.key.data(), each.key.size(), SQLITE_STATIC, SQLITE_UTF8));
    if (each.body) {
      check(sqlite3_bind_text64(statement.get(), 2, each.body->data(), each.body->size(), SQLITE_STATIC, SQLITE_UTF8));
      check(sqlite3_bind_int64(statement.get(), 3, checksum_of(each.key, *each.body)));
    }
    step(statement);
  }
  step(commit_);
}

Database::Statement Database::prepare(const char* sql) {
  sqlite3_stmt* statement = nullptr;
  check(sqlite3_prepare_v2(connection_.get(), sql, -1, &statement, nullptr));
  return {statement, sqlite3_finalize};
}

std::string Database::query(const char* sql) {
  const Statement statement = prepare(sql);
  return step(statement) ? std::string(text_cell(statement.get(), 0)) : std::string();
}

bool Database::step(const Statement& statement) {
  const int code = sqlite3_step(statement.get());
  if (code == SQLITE_ROW) return true;
  if (code != SQLITE_DONE) check(code);
  sqlite3_reset(statement.get());
  return false;
}

void Database::check(int code) const {
  if (code == SQLITE_OK) return;
  if (code == SQLITE_BUSY || code == SQLITE_LOCKED) {
    throw InputError({.file = path_,
                      .message = "another process is using this data",
                      .fix = "end the other `stowage up`, or give --data another folder"});
  }
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR)
    fail_as_damaged(sqlite3_errmsg(connection_.get()));
  const int system_error = code == SQLITE_FULL ? 0 : sqlite3_system_errno(connection_.get());
  throw InputError(
      {.file = path_,
       .message = fmt::format("cannot keep the cluster: {}{}{}", sqlite3_errstr(code), system_error != 0 ? ": " : "",
                              system_error != 0 ? std::strerror(system_error) : ""),
       .fix = "make room on the disk and start again; every write that was acknowledged is kept"});
}

void Database::fail_as_damaged(std::string_view why) const {
  throw InputError({.file = path_,
                    .message = fmt::format("the data is damaged: {}", why),
                    .fix = "put back a copy of the folder, or move it away to start afresh"});
}

}  // namespace stowage::apiserver
