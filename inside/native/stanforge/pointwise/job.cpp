// A job is a folder. Its file `job` has `loo` or `log_lik`, and the numbers of draws, of chains and
// of parameters. `draws` has each parameter's draws in turn, and `result` gets each row's numbers
// in turn, both as doubles. stanforge_inside/models/pointwise.py asks for it.
#include <stanforge/device/run.hpp>
#include <stanforge/pointwise/blocks.hpp>
#include <stanforge/pointwise/criteria.hpp>

namespace stanforge::pointwise {
namespace {

constexpr char SMOOTHING[] = {
#embed "on_device.cl" suffix(, )
#embed "criteria.cl" suffix(, )
#embed "smooth.cl" suffix(, )
    0};

// The work on a row can grow as the square of its draws, and Windows resets a card after 2 s.
constexpr int MOST_DRAWS_ON_A_GPU = 16384;
constexpr int ROWS_OF_A_GROUP = 32;

template <typename Use>
void each_row(Blocks& blocks, int count, int draws, Use use) {
  blocks.map(CL_MAP_READ, [&](const double* numbers) {
    std::vector<double> own(draws);
    for (int row = 0; row < count; row++) {
      for (int draw = 0; draw < draws; draw++) own[draw] = numbers[blocks.place(row, draw)];
      use(own.data());
    }
  });
}

void write(std::ofstream& file, const void* numbers, std::size_t bytes) {
  file.write(static_cast<const char*>(numbers), bytes);
}

void smooth_on_device(Blocks& blocks, int draws, int chains, std::ofstream& result) {
  Device& device = Device::current();
  const cl::CommandQueue& queue = stan::math::opencl_context.queue();
  const int items = device.units ? ROWS_OF_A_GROUP : 1;
  cl::Kernel kernel(device.program(SMOOTHING, items), "smooth_rows");
  Launch launch(kernel, divide_up(blocks.height(), device.units ? items : TILE), items);
  std::vector<criteria::Loo> loos(blocks.height());
  const cl::Buffer room = device.allocate(sizeof(double) * blocks.height() * draws),
                   found = device.allocate(sizeof loos[0] * loos.size());
  for (int first = 0; first < blocks.rows(); first += blocks.height()) {
    const int count = std::min(blocks.height(), blocks.rows() - first);
    set_arguments(kernel, count, draws, chains, blocks.from(first), room, found);
    launch.enqueue(queue);
    queue.enqueueReadBuffer(found, CL_TRUE, 0, sizeof loos[0] * count, loos.data());
    write(result, loos.data(), sizeof loos[0] * count);
  }
}

void do_job(const stan::model::model_base& model, const std::string& folder) {
  std::string what;
  int draws = 0, chains = 0;
  std::size_t given = 0;
  std::ifstream(folder + "/job") >> what >> draws >> chains >> given;
  if (given != model.num_params_r()) {
    throw std::invalid_argument("With these data, the likelihood has " +
                                std::to_string(model.num_params_r()) + " parameters, and the fit " +
                                std::to_string(given) +
                                ". Give the data that the fit was made with.");
  }
  Eigen::MatrixXd values(draws, given);
  std::ifstream source(folder + "/draws", std::ios::binary);
  source.exceptions(std::ios::failbit);
  source.read(reinterpret_cast<char*>(values.data()), sizeof(double) * values.size());
  Blocks blocks(model, values, folder + "/spilt");
  std::ofstream result(folder + "/result", std::ios::binary);
  result.exceptions(std::ios::failbit | std::ios::badbit);
  if (what == "loo" && (draws <= MOST_DRAWS_ON_A_GPU || !Device::current().units)) {
    smooth_on_device(blocks, draws, chains, result);
  } else {
    std::vector<double> room(draws);
    for (int first = 0; first < blocks.rows(); first += blocks.height()) {
      blocks.from(first);
      each_row(blocks, std::min(blocks.height(), blocks.rows() - first), draws, [&](double* own) {
        if (what != "loo") return write(result, own, sizeof(double) * draws);
        const criteria::Loo found = criteria::loo_of(own, room.data(), draws, chains);
        write(result, &found, sizeof found);
      });
    }
  }
  result.close();
}

}  // namespace
}  // namespace stanforge::pointwise

void stanforge::run::do_pointwise_job(const stan::model::model_base& model) {
  const std::string folder(setting("STANFORGE_POINTWISE"));
  if (folder.empty()) return;
  try {
    pointwise::do_job(model, folder);
  } catch (const std::ios::failure&) {
    throw std::runtime_error("The disk has no room in " + folder + ". Set TMPDIR to another.");
  }
  std::exit(0);
}
