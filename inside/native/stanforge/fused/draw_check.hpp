#pragma once
#include <stanforge/device/device.hpp>
#include <stanforge/fused/writing.hpp>

namespace stanforge {

// When one thread's fused draws are compared with those of Stan's own code, and whether they agree.
class DrawCheck {
 public:
  // Call it for each fused draw. Numbers 1, 2, 8, 32 and so on are due.
  bool is_due(bool has_new_kernel);
  // Of the draw that `writing` holds, which began with the generator at `start`. It is empty if
  // they agree, and the draw and the generator are then as they were. There is none if Stan's own
  // draw hangs on the point's last digits, as the eigenvectors of a nearly singular matrix do.
  static std::optional<std::string> difference(const Writing& writing, const stan::rng_t& start);

 private:
  const std::string setting_{setting("STANFORGE_SELF_CHECK")};
  long count_ = 0, next_ = 2;
};

}  // namespace stanforge
