#pragma once
#include <stan/model/model_base.hpp>
#include <stanforge/fused/term_sweep.hpp>
#include <fstream>

namespace stanforge::pointwise {

// The log likelihoods of a model whose one generated quantity they are: a block of rows at a time,
// for all the draws, in the tiles of the row compiler's terms.cl.
//
// Where one kernel gives them, each draw's values stay on the device. Otherwise the model writes
// each draw once, to a file.
class Blocks {
 public:
  // `draws` has a row for each. It throws where Stan refuses one.
  Blocks(const stan::model::model_base& model, const Eigen::MatrixXd& draws, std::string spill);

  int rows() const { return first_.size(); }
  // The rows of a block, which are whole tiles.
  int height() const { return height_; }
  long place(int row, int draw) const {
    return (long(row / TILE) * count_ + draw) * TILE + row % TILE;
  }
  // It lasts until the next is asked for.
  const cl::Buffer& from(int first_row);

  // Calls `use` with the numbers of the latest block.
  template <typename Use>
  void map(cl_map_flags flags, Use use) {
    const cl::CommandQueue& queue = stan::math::opencl_context.queue();
    void* numbers =
        queue.enqueueMapBuffer(terms_, CL_TRUE, flags, 0, sizeof(double) * height_ * count_);
    use(static_cast<double*>(numbers));
    queue.enqueueUnmapMemObject(terms_, numbers);
    queue.finish();
  }

 private:
  Eigen::VectorXd written(int draw);
  TermSweep* intercepted(int draw);
  void gather_values();
  bool agrees(int first_row, int count);
  void spill();

  const stan::model::model_base& model_;
  const Eigen::MatrixXd& draws_;
  const int count_;
  stan::rng_t unused_;
  const Eigen::VectorXd first_, last_;  // draws, which the model has checked against Stan's code
  const int height_;
  const cl::Buffer terms_;
  TermSweep* sweep_ = nullptr;
  cl::Buffer values_;
  const std::string path_;
  std::fstream file_;
};

}  // namespace stanforge::pointwise
