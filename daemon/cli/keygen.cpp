#include <sys/stat.h>
#include <zmq.h>

#include "cli/commands.hpp"
#include "common/files.hpp"

namespace ambit::cli {

void Keygen::run() const {
    const std::string public_path = name + ".key";
    const std::string secret_path = name + ".key_secret";
    for (const std::string& path : {public_path, secret_path}) {
        if (exists(std::filesystem::symlink_status(path))) fail("{} exists, and a key is never overwritten", path);
    }
    std::array<char, 41> public_key{};
    std::array<char, 41> secret_key{};
    if (zmq_curve_keypair(public_key.data(), secret_key.data()) != 0) fail("this libzmq was built without CURVE");

    const std::string public_text = fmt::format("curve\n    public-key = \"{}\"\n", public_key.data());
    const std::string secret_text = fmt::format("{}    secret-key = \"{}\"\n", public_text, secret_key.data());
    const mode_t mask = ::umask(S_IRWXG | S_IRWXO);
    replace_file(secret_path, std::as_bytes(std::span(secret_text)));
    ::umask(mask);
    replace_file(public_path, std::as_bytes(std::span(public_text)));
    warn("hand out {}, and keep {} to its owner", public_path, secret_path);
}

}  // namespace ambit::cli
