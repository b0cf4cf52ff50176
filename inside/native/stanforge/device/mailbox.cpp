#include <stanforge/device/crew.hpp>
#include <stanforge/device/mailbox.hpp>

namespace stanforge {
namespace {

// A signalling NaN, which no addition gives.
constexpr std::uint64_t NOT_ARRIVED = 0xFFF4'0000'0000'0001;
// After this long, the driver's own way of waiting costs little more.
constexpr std::chrono::microseconds LONGEST_WATCH(2000);

}  // namespace

Mailbox::Mailbox(const std::vector<int>& places, int totals, Use use, const cl::CommandQueue& queue)
    : places_(places),
      queue_(queue),
      memory_(use == READ_BACK ? 0 : places.size(), queue),
      buffer_(memory_ ? memory_.buffer
                      : Device::current().allocate(places.size() * sizeof(double))),
      shared_(reinterpret_cast<std::uint64_t*>(memory_.numbers)),
      is_watched_(memory_ && use == WRITTEN_ONCE && !Device::current().is_pocl),
      totals_(totals) {
  if (shared_) empty();
  while (copied_ < places.size() && places[copied_] == int(copied_)) copied_++;
}

void Mailbox::expect() {
  totals_.tail(totals_.size() - copied_).setZero();
  taken_ = 0;
  patience_ends_ = Clock::now() + LONGEST_WATCH;
}

// Says whether that was the last of them. They come roughly in order, so the threads set out only
// once the last has come.
bool Mailbox::take_copies() {
  if (taken_ >= copied_) return true;
  if (shared_[copied_ - 1] == NOT_ARRIVED) return false;
  std::atomic<bool> is_whole = true;
  const auto* numbers = const_cast<const std::uint64_t*>(shared_);
  crew::each_piece(copied_, [&](long first, long count) {
    double* own = totals_.data() + first;
    std::memcpy(own, numbers + first, count * sizeof(double));
    bool is_missing = false;
    for (long i = 0; i < count; i++)
      is_missing |= __builtin_bit_cast(std::uint64_t, own[i]) == NOT_ARRIVED;
    if (is_missing) is_whole = false;
  });
  if (is_whole) taken_ = copied_;
  return is_whole;
}

bool Mailbox::take_arrivals() {
  if (!take_copies()) return false;
  for (; taken_ < places_.size(); taken_++) {
    if (places_[taken_] < 0) continue;
    const std::uint64_t bits = shared_[taken_];
    if (bits == NOT_ARRIVED) return false;
    totals_[places_[taken_]] += __builtin_bit_cast(double, bits);
  }
  return true;
}

void Mailbox::empty() {
  crew::each_piece(places_.size(), [this](long first, long count) {
    std::fill_n(const_cast<std::uint64_t*>(shared_) + first, count, NOT_ARRIVED);
  });
}

bool Mailbox::is_due() {
  return !shared_ || !is_watched_ || take_arrivals() || Clock::now() > patience_ends_;
}

void Mailbox::read() {
  const DeviceLock lock;
  read_.resize(places_.size());
  queue_.enqueueReadBuffer(buffer_, CL_TRUE, 0, read_.size() * sizeof(double), read_.data());
  totals_.setZero();
  for (std::size_t i = 0; i < places_.size(); i++) {
    if (places_[i] >= 0) totals_[places_[i]] += read_[i];
  }
}

const Eigen::VectorXd& Mailbox::collect() {
  spin_until([this] { return is_due(); }, LONGEST_WATCH);
  if (shared_ && !(is_watched_ && take_arrivals())) {
    {
      const DeviceLock lock;
      queue_.finish();
    }
    if (!take_arrivals()) shared_ = nullptr;
  }
  shared_ ? empty() : read();
  return totals_;
}

}  // namespace stanforge
