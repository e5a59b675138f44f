// The command line, as plain data.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace pimcycle {

struct Arguments {
  std::string command;  // "pimsim" for pimsim-nn's own command line; empty once --help or --version was answered
  std::string source;
  std::string arch;
  std::vector<std::string> settings;
  std::string output;
  bool json = false;
  bool details = false;

  std::map<std::string, std::string> compile_options;  // by key; empty where not given
  std::vector<std::string> dims;
  std::vector<std::string> calibration;
  std::string dump;
  bool explain = false;

  std::string certificate;
  std::string check;

  std::map<std::string, std::string> run_options;  // as compile_options
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::string labels;
  std::string trace;
  std::vector<std::string> trace_cores;

  int jobs = 0;
  bool prune = false;
  bool retry = false;
  bool keys = false;
};

// Throws InputError.
Arguments parse_arguments(std::vector<std::string> words);

}  // namespace pimcycle
