#include "sim/cli/command.h"

#include <fmt/core.h>

#include <csignal>

#include "compiler/target/text.h"
#include "sim/cli/commands.h"
#include "sim/cli/console.h"
#include "sim/study/worker.h"

namespace pimcycle {
namespace {

Answer answer(const Arguments& args, const std::vector<std::string>& self) {
  ProgressBar bar;
  const Progress progress = [&](std::string_view activity, double share) { bar.update(activity, share); };
  if (args.command == "pimsim") return pimsim_command(args, progress);
  if (args.command == "convert") return convert_command(args, progress);
  if (args.command == "presets") return presets_command(args);
  if (args.command == "sweep") return sweep_command(args, self, progress);
  return study_command(args, progress);
}

void say(std::string_view kind, std::string_view message) {
  std::fputs(fmt::format("pimcycle: {}: {}\n", kind, message).c_str(), stderr);
}

}  // namespace

std::vector<Setting> settings_of(const Arguments& args) {
  std::vector<Setting> settings;
  settings.reserve(args.settings.size());
  for (const std::string& text : args.settings) settings.push_back(parse_setting(text));
  return settings;
}

int run_command(const std::vector<std::string>& words, const std::vector<std::string>& self) {
  try {
    const Arguments args = parse_arguments(words);
    if (args.command.empty()) return kDone;
    if (args.command == "sweep-point") return serve_point(), kDone;
    catch_interrupts();
    const Answer result = answer(args, self);
    for (const std::string& note : result.notes) say("note", printable(note));
    print_result(args.json ? to_json(result.json, true) + "\n" : result.text);
    return result.status;
  } catch (const Interrupted& interrupted) {
    std::signal(interrupted.signal, SIG_DFL);
    return std::raise(interrupted.signal), kBug;
  } catch (const InputError& error) {
    return say("error", error.what()), kRefused;
  } catch (const std::filesystem::filesystem_error& error) {
    return say("error", error.path1().string() + ": " + error.code().message()), kRefused;
  } catch (const std::bad_alloc&) {
    return say("error", "out of memory; allow more, or use a smaller model, chip or batch"), kRefused;
  } catch (const ProgramFault& fault) {
    return say("fault", fault.what()), kFault;
  } catch (const std::exception& error) {
    return say("bug", fmt::format("{}; please report this with the command and its files", error.what())), kBug;
  }
}

}  // namespace pimcycle
