#include <stanforge/fused/draw_check.hpp>
#include <sstream>

namespace stanforge {
namespace {

// Relative, as for a gradient. Numbers under 1 are compared as if they were 1.
constexpr double DRAW_TOLERANCE = 1e-7;
constexpr int DRAW_CHECK_GROWTH = 4;
constexpr double DRAW_NUDGES[] = {1e-13, -1e-12, 1e-11};

bool are_alike(double own, double stans) {
  const double allowed = std::isfinite(stans) ? DRAW_TOLERANCE * std::max(1.0, std::abs(stans)) : 0;
  return own == stans || std::abs(own - stans) <= allowed || (std::isnan(own) && std::isnan(stans));
}

// What an error leaves unwritten is NaN.
Eigen::ArrayXd stans_draw(const Writing& writing, const stan::rng_t& start, double scale) {
  Eigen::VectorXd point = scale * writing.point;
  writing.rewind(start);
  try {
    writing.write(as_numbers(point), nullptr);
  } catch (const std::exception&) {
  }
  return writing.draw;
}

}  // namespace

bool DrawCheck::is_due(bool has_new_kernel) {
  const bool is_next = ++count_ == next_;
  if (is_next) next_ *= DRAW_CHECK_GROWTH;
  return setting_ != "0" &&
         (has_new_kernel || setting_ == "all" || (is_next && setting_ != "milestones"));
}

std::optional<std::string> DrawCheck::difference(const Writing& writing, const stan::rng_t& start) {
  const Eigen::ArrayXd ours = writing.draw;
  const stan::rng_t end = writing.rng;
  const Eigen::ArrayXd stans = stans_draw(writing, start, 1);
  writing.draw = ours;
  writing.rng = end;
  const auto first_unlike = [&](const Eigen::ArrayXd& other) {
    Eigen::Index at = 0;
    while (at < stans.size() && are_alike(other[at], stans[at])) at++;
    return at;
  };
  const Eigen::Index at = first_unlike(ours);
  if (at == stans.size()) return "";
  for (const double nudge : DRAW_NUDGES) {
    if (first_unlike(stans_draw(writing, start, 1 + nudge)) < stans.size()) return {};
  }
  std::ostringstream text;
  text.precision(10);
  text << "number " << at + 1 << " of a draw differs from Stan's: " << ours[at] << " against "
       << stans[at];
  return text.str();
}

}  // namespace stanforge
