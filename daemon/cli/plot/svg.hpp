#pragma once

#include <fmt/format.h>

#include "ambit/assignment.hpp"
#include "common/text.hpp"

namespace ambit::cli {

/// In pixels, from the top left.
struct Box {
    double x, y, width, height;

    double right() const { return x + width; }
    double bottom() const { return y + height; }
    Box without(double left, double top, double right, double bottom) const {
        return {x + left, y + top, width - left - right, height - top - bottom};
    }
};

/// Text that stays text in SVG and in HTML.
std::string escaped(std::string_view text);
/// At most so many characters of it, from both ends. `most` is 3 or more.
std::string shortened(std::string_view text, std::size_t most);

/// It depends on the id alone, so it is the same in every picture. `no_context` is grey.
std::string_view colour_of(ContextId id);

inline constexpr std::string_view alarm_colour = "#d55e00";

/// A picture that needs no style sheet, script or other file.
class Svg {
public:
    /// How every one starts.
    static constexpr std::string_view start = "<svg";

    enum class Anchor : std::uint8_t { start, middle, end };

    Svg(double width, double height, std::string_view title);

    /// The arguments are not escaped.
    template <class... Arguments>
    void add(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
        fmt::format_to(std::back_inserter(markup_), format, std::forward<Arguments>(arguments)...);
    }

    /// `y` is the middle of the letters.
    void text(double x, double y, std::string_view text, Anchor anchor = Anchor::start,
              std::string_view attributes = "");
    void heading(const Box& box, std::string_view title) {
        text(box.x, box.y + 10, title, Anchor::start, R"(font-weight="bold")");
    }
    void rectangle(const Box& box, std::string_view fill);
    /// Nothing, if there is no `data`.
    void line(std::string_view data, std::string_view colour, double width, std::string_view attributes = "");
    /// A context's id on a disc of its colour, so that no reader depends on the colour alone.
    void badge(double x, double y, ContextId id);

    std::string finish() && { return std::move(markup_) + "</svg>\n"; }

private:
    std::string markup_;
};

/// Adds a point to the data of a line.
inline void extend(std::string& data, double x, double y) {
    data += fmt::format("{}{:.1f} {:.1f}", data.empty() ? 'M' : 'L', x, y);
}

}  // namespace ambit::cli
