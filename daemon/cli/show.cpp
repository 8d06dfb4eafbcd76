#include "cli/commands.hpp"
#include "cli/printing.hpp"
#include "common/codebook_message.hpp"

namespace ambit::cli {

void Show::run() const { print_model(codebook_message(read_model(model)), wants_json); }

}  // namespace ambit::cli
