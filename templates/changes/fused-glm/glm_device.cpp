// A GLM's gradient is one write, one launch and one read. A wide one is two launches.
#include <stanforge/glm_device.hpp>
#include <stanforge/glm_kernels.hpp>
#include <array>
#include <list>
#include <map>

namespace stanforge::glm {
namespace {

using stan::math::opencl_context;

// Up to this many coefficients, a work-item has registers for their derivatives.
constexpr int MOST_FUSED = 32;
constexpr int BY_INTERCEPT = 3;

int divide_up(int total, int size) { return (total - 1) / size + 1; }

// How a device likes its work.
struct Layout {
  int group;  // work-items in a group
  int units;  // a GPU's compute units; 0 for a CPU

  static Layout of(const cl::Device& device) {
    if (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU) {
      return {4, 0};
    }
    const int largest = std::min<std::size_t>(256, device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>());
    return {largest / 4 * 4, static_cast<int>(device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>())};
  }

  // Rows for each group, when `blocks` groups share each row. A CPU's should stay in its cache.
  // The host reads every group's sums, so a GPU's units get one group each until there is much
  // to read: `load` numbers in a row.
  int chunk(int rows, int load, int blocks) const {
    if (!units) {
      return 512;
    }
    const int waves = std::clamp<long>(long(rows) * load / (256L * group * units), 1, 8);
    return divide_up(divide_up(rows, divide_up(waves * units, blocks)), group) * group;
  }
};

// The definitions that glm_kernels.hpp describes.
struct Shape {
  int family, intercepts, width, columns, sums;
};

// Kernels are compiled on first use, for one context.
struct Kernels {
  cl::Context context;
  Layout layout;
  std::map<std::array<int, 5>, cl::Kernel> compiled;

  static Kernels& current() {
    static Kernels& kernels = *new Kernels;
    if (kernels.context() != opencl_context.context()()) {
      kernels = {opencl_context.context(), Layout::of(opencl_context.device()[0]), {}};
    }
    return kernels;
  }

  cl::Kernel& get(const char* name, const char* body, const Shape& shape) {
    namespace stans = stan::math::opencl_kernels;
    const auto [family, intercepts, width, columns, sums] = shape;
    cl::Kernel& kernel = compiled[{family, intercepts, width, columns, sums}];
    if (kernel()) {
      return kernel;
    }
    std::ostringstream defined;
    defined.imbue(std::locale::classic());
    defined << "#define FAMILY " << family << "\n#define INTERCEPTS " << intercepts
            << "\n#define WIDTH " << width << "\n#define COLUMNS " << columns << "\n#define SUMS "
            << sums << "\n#define GROUP " << layout.group << "\n";
    std::vector<std::string> sources;
    if (family == NEGATIVE_BINOMIAL) {
      sources = {stans::digamma_device_function};
    } else if (family == BINOMIAL) {
      sources = {stans::lgamma_stirling_device_function,
                 stans::lgamma_stirling_diff_device_function, stans::lbeta_device_function,
                 stans::binomial_coefficient_log_device_function};
    }
    sources.insert(sources.end(), {"\n" + defined.str(), source::COMMON, body});
    return kernel = stans::compile_kernel(name, sources, {});
  }

  template <typename... Arguments>
  void launch(cl::Kernel& kernel, int groups, const Arguments&... arguments) {
    int index = 0;
    (kernel.setArg(index++, arguments), ...);
    opencl_context.queue().enqueueNDRangeKernel(kernel, cl::NullRange,
                                                std::size_t(groups) * layout.group, layout.group);
  }
};

// Copies that do not wait. The queue runs in order, so one wait at the end covers them all, and it
// must come before their host memory goes, even if a step throws.
struct Transfers {
  bool done = false;

  ~Transfers() {
    if (!done) {
      clFinish(opencl_context.queue()());
    }
  }
  matrix_cl<double> write(const Eigen::MatrixXd& values) {
    matrix_cl<double> copy(values.size(), 1);
    opencl_context.queue().enqueueWriteBuffer(copy.buffer(), CL_FALSE, 0,
                                              values.size() * sizeof(double), values.data());
    return copy;
  }
  void read(const matrix_cl<double>& from, Eigen::MatrixXd& to, bool is_last) {
    if (to.size()) {
      opencl_context.queue().enqueueReadBuffer(from.buffer(), is_last, 0,
                                               to.size() * sizeof(double), to.data());
      done = is_last;
    }
  }
};

double one_value(const Reals& argument) { return argument.is_scalar ? argument.host(0) : 0; }

// The intercepts or cut points, and then beta.
Eigen::MatrixXd coefficients_of(const Call& call) {
  const Eigen::MatrixXd beta = call.beta.values();
  const Eigen::MatrixXd first = has_row_intercepts(call)
                                    ? Eigen::MatrixXd::Constant(1, 1, one_value(call.alpha))
                                    : call.alpha.values();
  Eigen::MatrixXd both(first.size() + beta.size(), 1);
  std::copy_n(beta.data(), beta.size(), std::copy_n(first.data(), first.size(), both.data()));
  return both;
}

Sums run(const Call& call, int rows) {
  Kernels& kernels = Kernels::current();
  const int columns = call.x.cols(), x_step = call.x.rows() == rows;
  const int intercepts = has_row_intercepts(call) ? 1 : call.alpha.size();
  const int width = call.family == CATEGORICAL ? intercepts : 1;
  const bool fused = columns * width <= MOST_FUSED;
  const int held = fused ? columns : 0, row_sums = BY_INTERCEPT + intercepts + held * width;
  const int row_chunk = kernels.layout.chunk(rows, std::max(columns, 16), 1);
  const int row_groups = divide_up(rows, row_chunk);

  const bool second_pass = !fused && call.beta.is_parameter();
  const int block = std::max(1, 16 / width), blocks = second_pass ? divide_up(columns, block) : 0;
  const int column_chunk = kernels.layout.chunk(rows, columns, std::max(1, blocks));
  const int column_groups = blocks * divide_up(rows, column_chunk);

  const bool row_offsets = has_row_intercepts(call) && !call.alpha.is_scalar;
  const bool host_needs_slopes = (row_offsets && call.alpha.is_parameter())
                                 || (!call.y.is_scalar && call.y.is_parameter());
  const bool give_slopes = host_needs_slopes || second_pass;
  const bool give_by_scales = !call.scale.is_scalar && call.scale.is_parameter();
  int flags = 0, bit = 0;
  for (const bool on : {!call.propto, !call.propto || call.scale.is_parameter(),
                        !call.propto || call.alpha.is_parameter() || call.beta.is_parameter(),
                        call.counts.resident || !call.y.is_scalar, call.trials.resident != nullptr,
                        row_offsets, !call.scale.is_scalar, give_slopes, give_by_scales}) {
    flags |= on << bit++;
  }

  Sums sums;
  sums.slopes.resize(host_needs_slopes ? rows : 0, 1);
  sums.by_scales.resize(give_by_scales ? rows : 0, 1);
  const Eigen::MatrixXd coefficients = coefficients_of(call);
  Eigen::MatrixXd totals(row_groups * row_sums + column_groups * block * width, 1);

  Transfers transfers;
  const matrix_cl<double> coefficients_cl = transfers.write(coefficients);
  const matrix_cl<double> totals_cl(totals.size(), 1), slopes_cl(give_slopes ? rows : 0, width),
      by_scales_cl(give_by_scales ? rows : 0, 1);
  // A buffer that the kernel will not touch must still be a buffer.
  const auto buffer = [&](const auto* matrix) -> const cl::Buffer& {
    return matrix && matrix->size() ? matrix->buffer() : totals_cl.buffer();
  };
  std::list<matrix_cl<double>> copies;
  const auto by_row = [&](const Reals& argument, bool wanted) -> const cl::Buffer& {
    return wanted && !argument.is_scalar && !argument.resident
               ? copies.emplace_back(transfers.write(argument.host)).buffer()
               : buffer(argument.resident);
  };

  const bool normal = call.family == NORMAL;
  kernels.launch(
      kernels.get("glm_rows", source::ROWS, {call.family, intercepts, width, held, row_sums}),
      row_groups, buffer(&call.x), call.x.rows(), x_step, columns, rows, row_chunk,
      buffer(&coefficients_cl), flags, normal ? by_row(call.y, true) : buffer(call.counts.resident),
      normal ? one_value(call.y) : double(call.counts.value), buffer(call.trials.resident),
      call.trials.value, by_row(call.alpha, row_offsets), by_row(call.scale, true),
      one_value(call.scale), buffer(&slopes_cl), buffer(&by_scales_cl), buffer(&totals_cl));
  if (second_pass) {
    kernels.launch(
        kernels.get("glm_columns", source::COLUMNS, {-1, 0, width, block, block * width}),
        column_groups, buffer(&call.x), call.x.rows(), x_step, columns, rows, column_chunk,
        buffer(&slopes_cl), buffer(&totals_cl), row_groups * row_sums);
  }
  transfers.read(slopes_cl, sums.slopes, false);
  transfers.read(by_scales_cl, sums.by_scales, false);
  transfers.read(totals_cl, totals, true);

  // Each group's sums are a column. They are added in order, so that a run repeats exactly.
  const auto add_up = [](const double* first, int height, int groups) {
    Eigen::VectorXd total = Eigen::VectorXd::Zero(height);
    for (int group = 0; group < groups; group++) {
      total += Eigen::Map<const Eigen::VectorXd>(first + group * height, height);
    }
    return total;
  };
  const Eigen::VectorXd total = add_up(totals.data(), row_sums, row_groups);
  sums.density = total[0];
  sums.predictors_are_finite = total[1] == 0;
  sums.by_scale = total[2];
  sums.by_intercepts = total.segment(BY_INTERCEPT, intercepts);
  if (second_pass) {
    const Eigen::VectorXd by_column = add_up(totals.data() + row_groups * row_sums,
                                             blocks * block * width, column_groups / blocks);
    sums.by_beta = Eigen::Map<const Eigen::MatrixXd>(by_column.data(), width, columns).transpose();
  } else {
    sums.by_beta = total.tail(held * width);
  }
  return sums;
}

}  // namespace

Sums sum_device_value(const Call& call, int rows) {
  try {
    return run(call, rows);
  } catch (const cl::Error& error) {
    stan::math::check_opencl_error("GLM", error);
    throw;
  }
}

}  // namespace stanforge::glm
