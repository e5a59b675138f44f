#include "sim/cli/command.h"

int main(int argc, char** argv) { return pimcycle::run_command({argv + 1, argv + argc}, {"/proc/self/exe"}); }
