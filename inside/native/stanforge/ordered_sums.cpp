#include <stanforge/ordered_sums.hpp>
#include <numeric>

namespace stanforge {
namespace {

constexpr char PIECES_SOURCE[] = {
#embed "kernels/pieces.cl" suffix(, )
    0};

// Reading this many numbers takes about as long as a launch.
constexpr long FEW_PARTS = 8192;

// How many work-items share a piece. The typical part's run should keep them all busy.
int team_for(const std::vector<cl_uint>& counts, const Device& device) {
  if (!device.units) return 1;
  const long parts = std::accumulate(counts.begin(), counts.end(), 0L);
  const long runs = counts.size() - std::count(counts.begin(), counts.end(), 0);
  int team = 1;
  while (team < 32 && device.group % (2 * team) == 0 && tune("PER_ITEM", 4) * 2 * team * runs <= parts) team *= 2;
  return team;
}

}  // namespace

OrderedSums::OrderedSums(const cl::Buffer& parts, std::vector<int> places, int totals)
    : read_from_(parts), totals_(totals) {
  Device& device = Device::current();
  std::vector<cl_uint> counts(totals), starts, next(totals);
  for (int place : places) {
    if (place >= 0) counts[place]++;
  }
  const int team = team_for(counts, device);
  const cl_uint longest = device.units ? tune("LONGEST", 16) * team : 4096;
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
  } else {
    std::vector<cl_uint> order(sorted);
    for (std::size_t part = 0; part < places.size(); part++) {
      if (places[part] >= 0) order[next[places[part]]++] = part;
    }
    starts_ = device.filled(starts.data(), starts.size() * sizeof(cl_uint));
    order_ = device.filled(order.data(), order.size() * sizeof(cl_uint));
    read_from_ = device.allocate(places_.size() * sizeof(double));
    kernel_ = cl::Kernel(device.program(PIECES_SOURCE), "sum_pieces");
    set_arguments(kernel_, int(places_.size()), team, starts_, order_, parts, read_from_);
    groups_ = divide_up(places_.size() * team, device.group);
  }
  read_.resize(places_.size());
}

void OrderedSums::enqueue() {
  if (kernel_()) Device::current().enqueue(kernel_, groups_);
}

const Eigen::VectorXd& OrderedSums::wait() {
  totals_.setZero();
  stan::math::opencl_context.queue().enqueueReadBuffer(read_from_, CL_TRUE, 0,
                                                       read_.size() * sizeof(double), read_.data());
  for (std::size_t i = 0; i < places_.size(); i++) {
    if (places_[i] >= 0) totals_[places_[i]] += read_[i];
  }
  return totals_;
}

}  // namespace stanforge
