#include "rehearse/kernel/ledger.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <sstream>

#include "rehearse/kernel/strand.hpp"

namespace rehearse {

Ledger::Ledger() : file_(checked(memfd_create("rehearse", MFD_CLOEXEC), "memfd_create")) {
  checked(fcntl(file_.get(), F_SETFL, O_APPEND), "fcntl");
}

void Ledger::append(std::initializer_list<std::string_view> fields) const {
  const auto outside = Strand::step_outside();
  std::string record = std::to_string(fields.size()) + ' ';
  for (const std::string_view field : fields)
    record.append(std::to_string(field.size())).append(" ").append(field).append(" ");
  if (write(file_.get(), record.data(), record.size()) != std::ssize(record)) _exit(1);
}

std::vector<Ledger::Record> Ledger::take() const {
  std::string bytes(lseek(file_.get(), 0, SEEK_END), '\0');
  if (bytes.empty()) return {};
  checked(static_cast<int>(pread(file_.get(), bytes.data(), bytes.size(), 0)), "pread");
  checked(ftruncate(file_.get(), 0), "ftruncate");

  std::istringstream text(std::move(bytes));
  std::vector<Record> records;
  for (size_t count = 0; text >> count;) {
    for (std::string& field : records.emplace_back(count)) {
      std::streamsize size = 0;
      text >> size;
      field.resize(size);
      text.ignore().read(field.data(), size);
    }
  }
  return records;
}

}  // namespace rehearse
