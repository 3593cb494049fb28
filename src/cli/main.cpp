// The `lissom` command: its subcommands, and the exit status for each kind of failure.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <new>

#include "cli/commands.hpp"
#include "lissom/base/error.hpp"
#include "lissom/base/memory.hpp"
#include "lissom/base/version.hpp"

namespace lissom::cli {
namespace {

enum Status : std::uint8_t { done = 0, system_failure = 1, bad_input = 2, run_stopped = 3 };

Status fail(Status status, const char* message) {
  std::fflush(stdout);
  std::fprintf(stderr, "error: %s\n", message);
  return status;
}

Status dispatch(int count, char** arguments) {
  hand_over_to_python({arguments, std::size_t(count)});
  compile_mjcf_in_python(arguments[0]);
  CLI::App app("Lissom simulates soft solids, films and rigid bodies.", "lissom");
  app.set_version_flag("--version", fmt::format("lissom {}", version()));
  app.require_subcommand(0, 1);
  add_run_command(app);
  add_check_command(app);
  add_view_command(app);
  add_python_commands(app);
  add_config_flags(app);

  if (count < 2) {
    std::fputs(app.help().c_str(), stderr);
    return bad_input;
  }
  try {
    app.parse(count, arguments);
  } catch (const CLI::Success& request) {
    app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}; --help lists the commands and flags", error.what()));
  }
  return done;
}

}  // namespace
}  // namespace lissom::cli

int main(int count, char** arguments) {
  using namespace lissom::cli;
  // A limit on the size of files then fails a write, as a full disk does, and does not kill the process.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return dispatch(count, arguments);
  } catch (const lissom::InputError& error) {
    return fail(bad_input, error.what());
  } catch (const lissom::RunError& error) {
    return fail(run_stopped, error.what());
  } catch (const lissom::MemoryError& error) {
    return fail(system_failure, error.what());
  } catch (const std::bad_alloc&) {
    return fail(system_failure, "out of memory");
  } catch (const std::exception& error) {
    return fail(system_failure, error.what());
  }
}
