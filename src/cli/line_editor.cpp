#include "cli/line_editor.h"

#include <histedit.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <cstdio>
#include <cwchar>
#include <type_traits>
#include <utility>

#include "cli/terminal.h"
#include "cli/terminal_text.h"
#include "common/handle.h"
#include "common/strings/text.h"
#include "common/strings/utf8.h"

namespace dipper::cli {
namespace {

/// Has libedit take this thread's text for UTF-8, and leaves the locale of the statements as it is.
class Utf8Scope {
 public:
  Utf8Scope() : before_(uselocale(utf8())) {}
  Utf8Scope(const Utf8Scope&) = delete;
  Utf8Scope& operator=(const Utf8Scope&) = delete;
  ~Utf8Scope() { uselocale(before_); }

 private:
  static locale_t utf8() {
    static const Handle<std::remove_pointer_t<locale_t>, freelocale> kLocale(
        newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr));
    return kLocale.get();
  }

  locale_t before_;
};

bool has_typed_ahead() {
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  return poll(&input, 1, 0) > 0;
}

std::string common_start(const std::vector<std::string>& words) {
  std::u32string shared = utf8::decode(words[0]);
  for (const std::string& word : words) {
    shared.erase(std::ranges::mismatch(shared, utf8::decode(word)).in1, shared.end());
  }
  return utf8::encode(shared);
}

std::string in_columns(std::vector<std::string> words) {
  constexpr std::size_t kMaxListed = 120;
  const std::size_t unlisted = words.size() - std::min(words.size(), kMaxListed);
  words.resize(words.size() - unlisted);
  std::ranges::transform(words, words.begin(), harmless);
  const std::size_t width = display_width(std::ranges::max(words, {}, display_width)) + 2;
  const std::size_t per_line = std::max<std::size_t>(terminal_width(STDERR_FILENO) / width, 1);
  std::string text;
  for (std::size_t index = 0; index < words.size(); ++index) {
    text += index % per_line == 0 ? "\n" : std::string(width - display_width(words[index - 1]), ' ');
    text += words[index];
  }
  return text + (unlisted > 0 ? "\nand " + std::to_string(unlisted) + " more\n" : "\n");
}

}  // namespace

Doorbell::Doorbell() : event_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {}

void Doorbell::interrupt() {
  interrupted_ = true;
  eventfd_write(event_.get(), 1);
}

void Doorbell::announce_resize() { eventfd_write(event_.get(), 1); }

struct LineEditor::Library {
  static LineEditor& owner(EditLine* line) {
    void* editor = nullptr;
    el_get(line, EL_CLIENTDATA, &editor);
    return *static_cast<LineEditor*>(editor);
  }

  static char* prompt(EditLine* line) { return owner(line).prompt_.data(); }
  static int character(EditLine* line, wchar_t* into) { return owner(line).next_character(*into); }
  static unsigned char tab(EditLine* line, int /*key*/) { return owner(line).on_tab(); }

  template <typename... Arguments>
  const char* ask_history(int operation, Arguments... arguments) const {  // NOLINT(modernize-use-nodiscard)
    HistEvent event{};
    return ::history(past.get(), &event, operation, arguments...) < 0 ? nullptr : event.str;
  }

  Handle<History, history_end> past{history_init()};
  // The prompt and the echo go to standard error, so that rows can go to a file.
  Handle<EditLine, el_end> line{el_init("dipper", stdin, stderr, stderr)};
};

LineEditor::LineEditor(std::filesystem::path history_file, Complete complete, Doorbell& doorbell)
    : history_file_(std::move(history_file)), complete_(std::move(complete)), doorbell_(doorbell) {
  constexpr int kEntriesKept = 1000;
  const Utf8Scope scope;
  library_ = std::make_unique<Library>();
  library_->ask_history(H_SETSIZE, kEntriesKept);
  library_->ask_history(H_SETUNIQUE, 1);
  library_->ask_history(H_LOAD, history_file_.c_str());
  EditLine* line = library_->line.get();
  el_set(line, EL_CLIENTDATA, this);
  el_set(line, EL_EDITOR, "emacs");
  el_set(line, EL_SIGNAL, 1);
  el_set(line, EL_PROMPT, Library::prompt);
  el_set(line, EL_GETCFN, Library::character);
  el_set(line, EL_HIST, ::history, library_->past.get());
  el_set(line, EL_ADDFN, "complete", "Complete the word", Library::tab);
  el_set(line, EL_BIND, "^I", "complete", nullptr);
  el_set(line, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_set(line, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  el_set(line, EL_BIND, "\\e[3~", "ed-delete-next-char", nullptr);
  el_set(line, EL_BIND, "\\e[1;5C", "em-next-word", nullptr);
  el_set(line, EL_BIND, "\\e[1;5D", "ed-prev-word", nullptr);
  el_source(line, nullptr);
}

LineEditor::~LineEditor() = default;

std::optional<std::string> LineEditor::read(std::string prompt) {
  const Utf8Scope scope;
  prompt_ = std::move(prompt);
  interrupted_ = false;
  int size = 0;
  const char* text = el_gets(library_->line.get(), &size);
  if (interrupted_) throw Interrupted();
  return text != nullptr && size > 0 ? std::optional<std::string>(text) : std::nullopt;
}

void LineEditor::remember(const std::string& entry) {
  const Utf8Scope scope;
  if (std::error_code unknown; std::filesystem::exists(history_file_, unknown)) library_->ask_history(H_CLEAR);
  library_->ask_history(H_LOAD, history_file_.c_str());
  library_->ask_history(H_ENTER, entry.c_str());
  library_->ask_history(H_SAVE, history_file_.c_str());
}

std::vector<std::string> LineEditor::entries() const {
  std::vector<std::string> found;
  for (const char* entry = library_->ask_history(H_LAST); entry != nullptr; entry = library_->ask_history(H_PREV)) {
    found.emplace_back(entry);
  }
  return found;
}

/// As libedit wants it: 1 with a character, or 0 at the end of input.
int LineEditor::next_character(wchar_t& character) {
  character = 0;
  for (std::mbstate_t partial{}; !interrupted_;) {
    std::array<pollfd, 2> sources{
        {{.fd = doorbell_.event_.get(), .events = POLLIN}, {.fd = STDIN_FILENO, .events = POLLIN}}};
    if (poll(sources.data(), sources.size(), -1) < 0) continue;
    if (eventfd_t rings = 0; eventfd_read(sources[0].fd, &rings) == 0) {
      interrupted_ = doorbell_.interrupted_.exchange(false);
      el_resize(library_->line.get());
      continue;
    }
    char byte = 0;
    if (::read(STDIN_FILENO, &byte, 1) != 1) break;
    const std::size_t size =
        std::mbrtowc(&character, &byte, 1, &partial);  // NOLINT(concurrency-mt-unsafe): has a state.
    if (size <= 1) return 1;
    if (size == SIZE_MAX) partial = {};
  }
  return 0;
}

unsigned char LineEditor::on_tab() {
  EditLine* line = library_->line.get();
  const LineInfo* info = el_line(line);
  const std::string text(info->buffer, info->lastchar);
  const std::size_t cursor = info->cursor - info->buffer;
  // A tab in pasted text, or one that indents, is only a tab.
  if (has_typed_ahead() || trim(std::string_view(text).substr(0, cursor)).empty()) {
    el_insertstr(line, "\t");
    return CC_REFRESH;
  }
  const auto [start, words] = complete_(text, cursor);
  if (words.empty()) return CC_ERROR;
  const std::string typed = text.substr(start, cursor - start);
  std::string word = common_start(words);
  if (words.size() > 1 && word.size() <= typed.size()) {
    write_error(in_columns(words));
    return CC_REDISPLAY;
  }
  if (words.size() == 1 && cursor == text.size() && word.find_last_of("(.=") != word.size() - 1) word += ' ';
  el_deletestr(line, static_cast<int>(utf8::length(typed)));
  el_insertstr(line, word.c_str());
  return CC_REFRESH;
}

}  // namespace dipper::cli
