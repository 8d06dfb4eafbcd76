#include "ambit/client/keys.hpp"

#include <zmq.h>

#include <array>
#include <cstring>
#include <fstream>

namespace ambit::client {
namespace {

constexpr std::size_t key_characters = 40;
constexpr std::uintmax_t key_file_limit = 1U << 20U;

bool is_key(const std::string& text) {
    std::array<std::uint8_t, 32> bytes{};
    return text.size() == key_characters && zmq_z85_decode(bytes.data(), text.c_str()) != nullptr;
}

/// The values of the lines `field = "KEY"`, of which there must be one at least.
std::vector<std::string> read_field(const std::filesystem::path& path, const std::string& field) {
    std::error_code error;
    const std::uintmax_t size = file_size(path, error);
    std::ifstream file(path);
    if (error || !file)
        throw Error("cannot read " + path.string() + ": " + (error ? error.message() : std::strerror(errno)));
    if (size > key_file_limit) throw Error(path.string() + " is too large for a file of keys");

    std::vector<std::string> keys;
    for (std::string line; std::getline(file >> std::ws, line);) {
        if (!line.starts_with(field)) continue;
        const std::size_t start = line.find('"') + 1;
        keys.push_back(line.substr(start, line.find('"', start) - start));
        if (!is_key(keys.back())) throw Error(path.string() + " has a damaged " + field);
    }
    if (keys.empty()) throw Error(path.string() + " has no " + field + "; see 'ambit keygen --help'");
    return keys;
}

}  // namespace

std::string read_secret_key(const std::filesystem::path& path) {
    using std::filesystem::perms;
    std::vector<std::string> keys = read_field(path, "secret-key");
    if ((status(path).permissions() & perms::others_read) != perms::none)
        throw Error("every user can read the secret key in " + path.string() + "; run chmod 600 on it");
    return std::move(keys.front());
}

std::vector<std::string> read_public_keys(const std::filesystem::path& path) { return read_field(path, "public-key"); }

std::string public_key_of(const std::string& secret_key) {
    std::array<char, key_characters + 1> key{};
    if (!is_key(secret_key)) throw Error("a key must be 40 characters of Z85");
    if (zmq_curve_public(key.data(), secret_key.c_str()) != 0) throw Error("this libzmq was built without CURVE");
    return key.data();
}

Keys read_keys(const std::filesystem::path& own_secret, const std::filesystem::path& daemon_public) {
    return {read_secret_key(own_secret), read_public_keys(daemon_public).front()};
}

}  // namespace ambit::client
