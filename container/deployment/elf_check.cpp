#include "deployment/elf_check.hpp"

#include "platform/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <gelf.h>
#include <link.h>
#include <roost/abi.h>

#include <array>
#include <memory>
#include <stdexcept>

// The running program's own ELF header, which the linker provides.
extern "C" const ElfW(Ehdr) __ehdr_start;  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)

namespace roost::deployment {
namespace {

std::string architecture(const GElf_Ehdr& header) {
  const int bits = header.e_ident[EI_CLASS] == ELFCLASS64 ? 64 : 32;
  switch (header.e_machine) {
    case EM_X86_64: return bits == 64 ? "x86-64" : "x32";
    case EM_386: return "32-bit x86";
    case EM_AARCH64: return "ARM64";
    case EM_ARM: return "32-bit ARM";
    case EM_RISCV: return fmt::format("{}-bit RISC-V", bits);
    case EM_PPC64: return "64-bit PowerPC";
    case EM_S390: return "IBM Z";
    default: return fmt::format("{}-bit machine type {}", bits, header.e_machine);
  }
}

class ElfFile {
 public:
  ElfFile(const std::filesystem::path& file, std::string name)
      : name_(std::move(name)), file_(platform::openFile(file, O_RDONLY)), size_(std::filesystem::file_size(file)) {}

  bool hasMagic() const {
    std::array<char, SELFMAG> magic{};
    return ::pread(file_.get(), magic.data(), magic.size(), 0) == SELFMAG &&
           std::string_view(magic.data(), magic.size()) == ELFMAG;
  }

  bool isEmpty() const { return size_ == 0; }

  /// The loader maps a file that is cut short without complaint, and the process faults on it later.
  void checkWhole() {
    checkExtent(0, sizeof(ElfW(Ehdr)));
    [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
    elf_.reset(elf_begin(file_.get(), ELF_C_READ, nullptr));
    if (gelf_getehdr(elf_.get(), &header_) == nullptr) refuse("has a damaged ELF header");
    const GElf_Ehdr& own = __ehdr_start;
    if (header_.e_machine != own.e_machine || header_.e_ident[EI_CLASS] != own.e_ident[EI_CLASS] ||
        header_.e_ident[EI_DATA] != own.e_ident[EI_DATA]) {
      refuse(fmt::format("is built for another architecture: {}, where this machine is {}", architecture(header_),
                         architecture(own)));
    }
    checkExtent(header_.e_shoff, std::uint64_t{header_.e_shnum} * header_.e_shentsize);
    checkExtent(header_.e_phoff, std::uint64_t{header_.e_phnum} * header_.e_phentsize);
    for (int index = 0; index < header_.e_phnum; ++index) {
      GElf_Phdr segment;
      if (gelf_getphdr(elf_.get(), index, &segment) == nullptr) refuse("has a damaged program header");
      checkExtent(segment.p_offset, segment.p_filesz);
    }
  }

  bool isShared() const { return header_.e_type == ET_DYN; }

  LibraryFacts facts() const {
    LibraryFacts facts{.exportsEntry = header_.e_shnum == 0};  // with no sections, only loading it can tell
    bool usesAddressSanitizer = false;
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_.get(), section)) != nullptr;) {
      GElf_Shdr header;
      if (gelf_getshdr(section, &header) == nullptr) refuse("has a damaged section header");
      if (header.sh_type != SHT_NOBITS) checkExtent(header.sh_offset, header.sh_size);
      if (header.sh_type == SHT_DYNAMIC) facts.preload = neededSanitizer(elf_getdata(section, nullptr), header);
      if (header.sh_type != SHT_DYNSYM) continue;
      Elf_Data* symbols = elf_getdata(section, nullptr);
      GElf_Sym symbol;
      for (int index = 0; gelf_getsym(symbols, index, &symbol) != nullptr; ++index) {
        const std::string_view name = text(header, symbol.st_name);
        facts.exportsEntry |= symbol.st_shndx != SHN_UNDEF && name == ROOST_ENTRY_NAME;
        usesAddressSanitizer |= symbol.st_shndx == SHN_UNDEF && name == "__asan_init";
      }
    }
    // clang leaves the runtime to the program and names none; GCC's has the same interface.
    if (usesAddressSanitizer && facts.preload.empty()) facts.preload = "libasan.so.8";
    return facts;
  }

  [[noreturn]] void refuse(const std::string& why) const { throw std::runtime_error(name_ + " " + why); }

 private:
  void checkExtent(std::uint64_t offset, std::uint64_t length) const {
    if (length == 0 || (offset <= size_ && length <= size_ - offset)) return;
    refuse(fmt::format("is cut short: it has {} bytes of at least {}; copy it again", size_, offset + length));
  }

  std::string_view text(const GElf_Shdr& section, std::size_t offset) const {
    const char* found = elf_strptr(elf_.get(), section.sh_link, offset);
    return found != nullptr ? found : "";
  }

  std::string neededSanitizer(Elf_Data* entries, const GElf_Shdr& section) const {
    GElf_Dyn entry;
    for (int index = 0; gelf_getdyn(entries, index, &entry) != nullptr; ++index) {
      if (entry.d_tag != DT_NEEDED) continue;
      const std::string_view needed = text(section, entry.d_un.d_val);
      for (const char* runtime : {"libasan.so", "libtsan.so", "liblsan.so", "libclang_rt.asan", "libclang_rt.tsan"}) {
        if (needed.starts_with(runtime)) return std::string(needed);
      }
    }
    return {};
  }

  std::string name_;
  platform::FileDescriptor file_;
  std::uint64_t size_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
  GElf_Ehdr header_{};
};

}  // namespace

LibraryFacts checkPlugin(const std::filesystem::path& file, const std::string& name) {
  ElfFile elf(file, name);
  if (elf.isEmpty()) elf.refuse("is empty");
  if (!elf.hasMagic()) elf.refuse("is not an ELF shared library");
  elf.checkWhole();
  if (!elf.isShared()) elf.refuse("is a program or an object file, not a shared library; link it with -shared");
  LibraryFacts facts = elf.facts();
  if (!facts.exportsEntry) {
    elf.refuse("has no handler: it does not export " ROOST_ENTRY_NAME
               "; add ROOST_HANDLER to it or, if it is a dependency, move it into its plugin's .libs folder");
  }
  return facts;
}

LibraryFacts checkDependency(const std::filesystem::path& file, const std::string& name) {
  ElfFile elf(file, name);
  if (!elf.hasMagic()) return {};
  elf.checkWhole();
  return elf.facts();
}

}  // namespace roost::deployment
