#include <stanforge/ordered_sums.hpp>
#include <numeric>

namespace stanforge {
namespace {

constexpr char PIECES_SOURCE[] = {
#embed "kernels/pieces.cl" suffix(, )
    0};

// Reading this many numbers takes about as long as a launch.
constexpr long FEW_PARTS = 8192;

// How many work-items share a piece. Each should have four parts of a typical run to add.
int team_for(const std::vector<cl_uint>& counts, const Device& device) {
  if (!device.units) return 1;
  const long parts = std::accumulate(counts.begin(), counts.end(), 0L);
  const long runs = counts.size() - std::count(counts.begin(), counts.end(), 0);
  int team = 1;
  while (team < 32 && device.row_group % (2 * team) == 0 && 8 * team * runs <= parts) team *= 2;
  return team;
}

}  // namespace

OrderedSums::OrderedSums(std::vector<int> places, int totals, bool is_write_only)
    : totals_(totals) {
  Device& device = Device::current();
  std::vector<cl_uint> counts(totals), starts, next(totals);
  for (int place : places) {
    if (place >= 0) counts[place]++;
  }
  const int team = team_for(counts, device);
  const cl_uint longest = device.units ? 16 * team : 4096;
  cl_uint sorted = 0;
  for (int total = 0; total < totals; total++) {
    for (cl_uint done = 0; done < counts[total]; done += longest) {
      starts.push_back(sorted + done);
      places_.push_back(total);
    }
    next[total] = sorted;
    sorted += counts[total];
  }
  starts.push_back(sorted);

  if (long(places.size()) <= std::max(FEW_PARTS, 2 * long(places_.size()))) {
    places_ = std::move(places);
    parts_ = mailbox_.emplace(places_.size(), is_write_only).buffer();
  } else {
    std::vector<cl_uint> order(sorted);
    for (std::size_t part = 0; part < places.size(); part++) {
      if (places[part] >= 0) order[next[places[part]]++] = part;
    }
    starts_ = device.filled(starts.data(), starts.size() * sizeof(cl_uint));
    order_ = device.filled(order.data(), order.size() * sizeof(cl_uint));
    parts_ = device.allocate(places.size() * sizeof(double));
    mailbox_.emplace(places_.size(), true);
    cl::Kernel kernel(device.program(PIECES_SOURCE, device.row_group), "sum_pieces");
    set_arguments(kernel, int(places_.size()), team, starts_, order_, parts_, mailbox_->buffer());
    launch_ = {kernel, divide_up(places_.size() * team, device.row_group)};
  }
}

const Eigen::VectorXd& OrderedSums::wait() {
  mailbox_->collect(totals_, places_);
  return totals_;
}

}  // namespace stanforge
