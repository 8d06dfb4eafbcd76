#include "cli/plot/svg.hpp"

#include "cli/layout.hpp"

namespace ambit::cli {
namespace {

struct Paint {
    std::string_view colour;
    bool is_dark;
};

/// Okabe and Ito's colours for colour-blind readers, and then those of Paul Tol's muted and light schemes.
constexpr Paint paints[] = {{"#0072b2", true},  {"#e69f00", false}, {"#009e73", true},  {"#cc79a7", false},
                            {"#56b4e9", false}, {"#d55e00", true},  {"#f0e442", false}, {"#000000", true},
                            {"#332288", true},  {"#882255", true},  {"#999933", false}, {"#44bb99", false},
                            {"#ee8866", false}, {"#117733", true},  {"#aa4499", true},  {"#99ddff", false},
                            {"#ddcc77", false}, {"#cc6677", false}, {"#bbcc33", false}};

const Paint& paint_of(ContextId id) {
    static constexpr Paint grey{"#aaaaaa", false};
    return id == no_context ? grey : paints[(id - 1) % std::size(paints)];
}

}  // namespace

std::string escaped(std::string_view text) {
    const bool is_text =
        is_utf8(text) && text.find("\uFFFE") == std::string_view::npos && text.find("\uFFFF") == std::string_view::npos;
    std::string result;
    for (const char character : printable(text)) {
        if (std::string_view("&<>\"'").find(character) != std::string_view::npos) {
            result += fmt::format("&#{};", static_cast<int>(character));
        } else {
            result += is_text || (character & 0x80) == 0 ? character : '?';
        }
    }
    return result;
}

std::string shortened(std::string_view text, std::size_t most) {
    if (width_of(text) <= most) return std::string(text);
    const auto first_bytes = [&](std::size_t characters) {
        std::size_t end = 0;
        while (width_of(text.substr(0, end + 1)) <= characters) ++end;
        return end;
    };
    // Names often differ only in their ends.
    return fmt::format("{}…{}", text.substr(0, first_bytes(most - 1 - most / 3)),
                       text.substr(first_bytes(width_of(text) - most / 3)));
}

std::string_view colour_of(ContextId id) { return paint_of(id).colour; }

Svg::Svg(double width, double height, std::string_view title) {
    add(R"({0} xmlns="http://www.w3.org/2000/svg" width="{1:.0f}" height="{2:.0f}" viewBox="0 0 {1:.0f} {2:.0f}" )"
        R"(role="img" font-family="sans-serif" font-size="12" fill="#222"><title>{3}</title>)",
        start, width, height, escaped(title));
    rectangle({0, 0, width, height}, "#fff");
}

void Svg::text(double x, double y, std::string_view text, Anchor anchor, std::string_view attributes) {
    constexpr const char* anchors[] = {"", R"( text-anchor="middle")", R"( text-anchor="end")"};
    add("<text x=\"{:.0f}\" y=\"{:.0f}\"{} {}>{}</text>\n", x, y + 4, anchors[static_cast<int>(anchor)], attributes,
        escaped(text));
}

void Svg::rectangle(const Box& box, std::string_view fill) {
    add("<rect x=\"{:.1f}\" y=\"{:.1f}\" width=\"{:.1f}\" height=\"{:.1f}\" fill=\"{}\"/>\n", box.x, box.y, box.width,
        box.height, fill);
}

void Svg::line(std::string_view data, std::string_view colour, double width, std::string_view attributes) {
    if (!data.empty())
        add("<path d=\"{}\" fill=\"none\" stroke=\"{}\" stroke-width=\"{:.1f}\" {}/>\n", data, colour, width,
            attributes);
}

void Svg::badge(double x, double y, ContextId id) {
    const std::string label = fmt::to_string(id);
    const double width = std::max(18.0, 6.0 + 6.5 * static_cast<double>(label.size()));
    add(R"(<rect x="{:.0f}" y="{:.0f}" width="{:.0f}" height="18" rx="9" fill="{}" stroke="#fff" stroke-width="1.5"/>)",
        x - width / 2, y - 9, width, colour_of(id));
    text(x, y, label, Anchor::middle,
         fmt::format(R"(font-size="10" font-weight="bold" fill="{}")", paint_of(id).is_dark ? "#fff" : "#000"));
}

}  // namespace ambit::cli
