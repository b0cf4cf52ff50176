#include <stanforge/pointwise/blocks.hpp>

namespace stanforge::pointwise {
namespace {

// The numbers in a block: 256 MB. The values may have as many, or twice the draws' own.
constexpr long BLOCK_NUMBERS = 32 << 20;

int height_for(int rows, int draws) {
  return std::max(1L, std::min(divide_up(rows, TILE), BLOCK_NUMBERS / draws / TILE)) * TILE;
}

}  // namespace

Blocks::Blocks(const stan::model::model_base& model, const Eigen::MatrixXd& draws,
               std::string spill)
    : model_(model),
      draws_(draws),
      count_(draws.rows()),
      first_(written(0)),
      last_(written(count_ - 1)),
      height_(height_for(rows(), count_)),
      terms_(Device::current().allocate(sizeof(double) * height_ * count_)),
      path_(std::move(spill)) {
  try {
    gather_values();
  } catch (const cl::Error&) {  // the device has no room for them
    sweep_ = nullptr;
  }
}

Eigen::VectorXd Blocks::written(int draw) {
  Eigen::VectorXd point, all;
  model_.unconstrain_array(Eigen::VectorXd(draws_.row(draw)), point);
  model_.write_array(unused_, point, all, false, true);
  return all.tail(all.size() - draws_.cols());
}

TermSweep* Blocks::intercepted(int draw) {
  TermSweep* found = nullptr;
  TermSweep::intercepts = true;
  try {
    written(draw);
  } catch (const TermSweep::Intercepted& stopped) {
    found = &stopped.sweep;
  }
  TermSweep::intercepts = false;
  return found;
}

void Blocks::gather_values() {
  sweep_ = intercepted(0);
  const long stride = sweep_ ? sweep_->stride() : 0;
  if (stride * count_ > std::max<long>(BLOCK_NUMBERS, 2 * draws_.size())) sweep_ = nullptr;
  if (!sweep_) return;
  values_ = Device::current().allocate(sizeof(double) * stride * count_);
  Eigen::MatrixXd some = Eigen::MatrixXd::Zero(stride, std::clamp(65536 / stride, 1L, 1L * count_));
  for (int draw = 0; draw < count_; draw++) {
    if (!(sweep_ = intercepted(draw))) return;
    const int at = draw % some.cols();
    sweep_->copy_values(some.col(at).data());
    if (at + 1 < some.cols() && draw + 1 < count_) continue;
    stan::math::opencl_context.queue().enqueueWriteBuffer(
        values_, CL_TRUE, sizeof(double) * stride * (draw - at), sizeof(double) * stride * (at + 1),
        some.data());
  }
}

// One tile of a block, in the first and the last draw.
bool Blocks::agrees(int first_row, int count) {
  const int tile = (count - 1) / TILE * TILE, size = count - tile;
  for (const int draw : {0, count_ - 1}) {
    Eigen::ArrayXd found(size);
    stan::math::opencl_context.queue().enqueueReadBuffer(
        terms_, CL_TRUE, sizeof(double) * place(tile, draw), sizeof(double) * size, found.data());
    if ((found != (draw ? last_ : first_).segment(first_row + tile, size).array()).any())
      return false;
  }
  return true;
}

// By blocks, and within a block by draws.
void Blocks::spill() {
  file_.exceptions(std::ios::failbit | std::ios::badbit);
  file_.open(path_, std::ios::in | std::ios::out | std::ios::trunc | std::ios::binary);
  for (int draw = 0; draw < count_; draw++) {
    const Eigen::VectorXd own = written(draw);
    for (long first = 0; first < rows(); first += height_) {
      file_.seekp(sizeof(double) * (first * count_ + 1L * draw * height_));
      file_.write(reinterpret_cast<const char*>(&own[first]),
                  sizeof(double) * std::min<long>(height_, rows() - first));
    }
  }
}

const cl::Buffer& Blocks::from(int first_row) {
  const int count = std::min(height_, rows() - first_row);
  if (sweep_ && sweep_->run({first_row, first_row + count, count_}, values_, terms_) &&
      agrees(first_row, count))
    return terms_;
  if (!file_.is_open()) spill();
  sweep_ = nullptr;
  map(CL_MAP_WRITE_INVALIDATE_REGION, [&](double* numbers) {
    std::vector<double> own(count);
    for (int draw = 0; draw < count_; draw++) {
      file_.seekg(sizeof(double) * (1L * first_row * count_ + 1L * draw * height_));
      file_.read(reinterpret_cast<char*>(own.data()), sizeof(double) * count);
      for (int row = 0; row < count; row++) numbers[place(row, draw)] = own[row];
    }
  });
  return terms_;
}

}  // namespace stanforge::pointwise
