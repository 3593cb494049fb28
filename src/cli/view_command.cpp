#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <memory>

#include "cli/commands.hpp"
#include "lissom/base/text.hpp"
#include "lissom/io/result/atomic_file.hpp"
#include "lissom/io/viewer/page.hpp"

namespace lissom::cli {
namespace {

struct ViewArguments {
  std::string result, out;
  PageOptions options;
};

void view(const ViewArguments& arguments) {
  const std::filesystem::path result = arguments.result;
  std::filesystem::path out = arguments.out;
  if (out.empty()) out = std::filesystem::path(result).replace_extension(".html");
  const std::string extension = lower_case(out.extension().string());
  if (extension != ".html" && extension != ".htm") {
    throw InputError(fmt::format("--out {}: a page's name must end in .html", out.string()));
  }
  const Page page = make_page(result, arguments.options);
  check_writable(out, {&result, 1});
  AtomicFile file(out);
  file.write(page.html);
  file.commit();
  for (const std::string& note : page.notes) fmt::print(stderr, "note: {}\n", note);
  fmt::print("wrote {} ({:.1f} MB); open it in a browser\n", out.string(), 1e-6 * page.html.size());
}

}  // namespace

void add_view_command(CLI::App& app) {
  const auto arguments = std::make_shared<ViewArguments>();
  CLI::App* command = app.add_subcommand("view", "Turn a result into one HTML page: a 3D player with plots");
  command->add_option("result", arguments->result, "An .npz written by `lissom run` or by diff-vbd")
      ->required();
  command->add_option("--out", arguments->out, "The page to write [the result's name with .html]");
  command
      ->add_option("--frame-megabytes", arguments->options.frame_megabytes,
                   "Room for the 3D frames before compression; past it they are thinned")
      ->capture_default_str();
  command->callback([arguments] { view(*arguments); });
}

}  // namespace lissom::cli
