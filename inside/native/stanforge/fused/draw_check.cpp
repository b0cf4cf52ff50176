#include <stanforge/fused/draw_check.hpp>
#include <sstream>

namespace stanforge {
namespace {

// Relative, as for a gradient. Numbers under 1 are compared as if they were 1.
constexpr double DRAW_TOLERANCE = 1e-7;
constexpr int DRAW_CHECK_GROWTH = 4;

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

// A sum that cancels may also differ by what Stan's does when the point moves in its seventh digit.
std::string DrawCheck::difference(const Writing& writing, const stan::rng_t& start) {
  const Eigen::ArrayXd ours = writing.draw;
  const stan::rng_t end = writing.rng;
  const Eigen::ArrayXd stans = stans_draw(writing, start, 1);
  Eigen::ArrayXd allowed = DRAW_TOLERANCE * stans.abs().max(1.0);
  const auto agreeing = [&] {
    return ours == stans || (ours - stans).abs() <= allowed || (ours.isNaN() && stans.isNaN());
  };
  if (!agreeing().all()) allowed += (stans_draw(writing, start, 1 + DRAW_TOLERANCE) - stans).abs();
  writing.draw = ours;
  writing.rng = end;
  Eigen::Index at = 0;
  if (!ours.size() || agreeing().cast<int>().minCoeff(&at)) return "";
  std::ostringstream text;
  text.precision(10);
  text << "number " << at + 1 << " of a draw differs from Stan's: " << ours[at] << " against "
       << stans[at];
  return text.str();
}

}  // namespace stanforge
