#include "service/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>

#include <array>
#include <map>

namespace ambit::service {
namespace {

struct Allowance {
    static constexpr std::chrono::minutes per_line{1};
    static constexpr int burst = 10;

    /// When the lines so far would have been written at the steady rate.
    std::chrono::steady_clock::time_point spent_until;
    std::uint64_t withheld = 0;
};

spdlog::logger make_logger() {
    spdlog::logger logger("ambitd", std::make_shared<spdlog::sinks::stderr_color_sink_st>());
    logger.set_pattern("%Y-%m-%d %T %^%l%$ %v");
    return logger;
}

}  // namespace

void write_log(Level level, fmt::string_view place, fmt::format_args arguments) {
    static spdlog::logger logger = make_logger();
    static std::map<const char*, Allowance> allowances;

    Allowance& allowance = allowances[place.data()];
    const auto now = std::chrono::steady_clock::now();
    const auto spent_until = std::max(allowance.spent_until, now) + Allowance::per_line;
    if (spent_until > now + Allowance::burst * Allowance::per_line) {
        ++allowance.withheld;
        return;
    }
    allowance.spent_until = spent_until;
    std::string line = printable(fmt::vformat(place, arguments));
    if (allowance.withheld != 0) {
        line += fmt::format(" (and {} more like it)", std::exchange(allowance.withheld, 0));
    } else if (spent_until > now + (Allowance::burst - 1) * Allowance::per_line) {
        line += " (more like it are logged once a minute)";
    }
    constexpr std::array levels{spdlog::level::info, spdlog::level::warn, spdlog::level::err};
    logger.log(levels.at(static_cast<std::size_t>(level)), line);
}

}  // namespace ambit::service
