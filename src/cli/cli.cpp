#include "cli/cli.h"

#include <cerrno>
#include <cstring>

#include "cli/commands.h"
#include "cli/installation.h"

namespace stowage::cli {

int run_cli(const std::vector<std::string>& args, const Console& console) {
  Invocation invocation{console, {console.err, console.color_on_err, console.screen.program}};
  int status = kExitBadInput;
  std::string last_words;
  try {
    invocation.request = parse_command_line(args, console.screen.program);
    find_installed_examples(invocation.request, invocation.diagnostics);
    console.out << invocation.request.text;
    status = invocation.request.command != nullptr ? invocation.request.command->run(invocation) : kExitDone;
  } catch (const InputError& error) {
    last_words = error.what();
  }
  // A reader that has had enough, such as `head`, is no error.
  if (!console.out.flush() && !(console.reader_has_left && console.reader_has_left())) {
    last_words = std::string("error: cannot write the output: ") + std::strerror(errno);
    status = kExitBadInput;
  }
  invocation.printer.print_new(invocation.diagnostics);
  if (!last_words.empty()) invocation.printer.print(last_words);
  if (console.on_done) console.on_done(status);
  return status;
}

}  // namespace stowage::cli
