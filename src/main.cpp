#include "cli/shell.h"
#include "server/serve.h"

int main(int argc, char** argv) { return dipper::cli::run(argc, argv, dipper::server::serve); }
