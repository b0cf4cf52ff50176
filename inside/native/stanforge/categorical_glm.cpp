// The one GLM that the row compiler does not write. Its gradient is one write, one launch and one
// read. A wide one has further launches.
#include <stanforge/device.hpp>
#include <stanforge/routing.hpp>

namespace stanforge {
namespace {

constexpr char GLM_SOURCE[] = {
#embed "kernels/categorical_glm.cl" suffix(, )
    0};

// A work-item has registers for this many classes, and for as many derivatives by beta.
constexpr int MOST_HELD = 32;

// How glm_columns covers slopes' * [x, 1]: a launch for each band of classes.
struct Product {
  Product(int rows, int classes, int wanted_columns)
      : width(std::min(classes, MOST_HELD)),
        block(std::max(1, 16 / width)),
        blocks(divide_up(wanted_columns, block)),
        bands(divide_up(classes, width)),
        chunk(Device::current().chunk(rows, wanted_columns, std::max(1, blocks))),
        pieces(divide_up(rows, chunk)) {}

  long piece_size() const { return long(blocks) * block * width; }
  long band_size() const { return pieces * piece_size(); }

  // A row for each column of x, and a column for each class. Both are padded.
  Eigen::MatrixXd collect(const double* totals) const {
    Eigen::MatrixXd whole(blocks * block, bands * width);
    for (int band = 0; band < bands; band++) {
      const Eigen::VectorXd sums = add_up(totals + band * band_size(), piece_size(), pieces);
      whole.middleCols(band * width, width) =
          Eigen::Map<const Eigen::MatrixXd>(sums.data(), width, blocks * block).transpose();
    }
    return whole;
  }

  int width, block, blocks, bands, chunk, pieces;
};

// What the device adds up over the rows. A derivative is there if a parameter needs it.
struct GlmSums {
  double density = NAN;
  Eigen::MatrixXd by_alpha, by_beta;
  Eigen::MatrixXd slopes;  // for each row
};

GlmSums sum_rows(const Argument& y, const Argument& x, const Argument& alpha,
                 const Argument& beta) {
  const int rows = x.rows, columns = x.columns, classes = alpha.size();
  const bool many = classes > MOST_HELD, holds_beta = !many && beta.size() <= MOST_HELD;
  const int held = holds_beta ? columns : 0, row_sums = 1 + (many ? 0 : classes * (1 + held));
  const bool with_ones = many && alpha.is_parameter();
  const bool with_product = with_ones || (!holds_beta && beta.is_parameter());

  GlmSums sums;
  sums.slopes.resize(x.is_parameter() ? rows : 0, classes);
  Eigen::VectorXd coefficients(classes + beta.size());
  coefficients << alpha.values(), beta.values();

  Work work;
  const int chunk = Device::current().chunk(rows, std::max(columns, 16), 1,
                                            classes * (1 + columns / COLUMNS_A_ROW)),
            groups = divide_up(rows, chunk);
  const Product product(rows, classes, with_product ? columns + with_ones : 0);
  const long row_totals = long(groups) * row_sums;
  const long all_totals = row_totals + product.bands * product.band_size();
  if (all_totals > INT_MAX) return sums;
  const bool gives_slopes = x.is_parameter() || with_product || many;
  const cl::Buffer &predictors = work.send(x), &totals = work.allocate(all_totals),
                   &sent = work.write(coefficients.data(), coefficients.size() * sizeof(double)),
                   &slopes = work.allocate(gives_slopes ? long(rows) * classes : 0);

  if (many) {
    work.launch({"glm_many_classes", GLM_SOURCE, {{"SUMS", row_sums}}}, groups, predictors, columns,
                rows, chunk, sent, classes, y, slopes, totals);
  } else {
    work.launch(
        {"glm_rows", GLM_SOURCE, {{"CLASSES", classes}, {"COLUMNS", held}, {"SUMS", row_sums}}},
        groups, predictors, columns, rows, chunk, sent, gives_slopes, y, slopes, totals);
  }
  for (int band = 0; with_product && band < product.bands; band++) {
    work.launch({"glm_columns",
                 GLM_SOURCE,
                 {{"CLASSES", product.width},
                  {"COLUMNS", product.block},
                  {"WITH_ONES", with_ones},
                  {"SUMS", product.block * product.width}}},
                long(product.blocks) * product.pieces, predictors, columns, rows, product.chunk,
                product.blocks, slopes, band * product.width, classes, totals,
                int(row_totals + band * product.band_size()));
  }
  work.read(slopes, sums.slopes);
  const Eigen::VectorXd found = work.finish(totals, all_totals);

  const Eigen::VectorXd total = add_up(found.data(), row_sums, groups);
  sums.density = total[0];
  if (!many) sums.by_alpha = total.segment(1, classes);
  if (holds_beta) sums.by_beta = total.tail(held * classes);
  if (with_product) {
    const Eigen::MatrixXd whole = product.collect(found.data() + row_totals);
    sums.by_beta = whole.topLeftCorner(columns, classes);
    if (with_ones) sums.by_alpha = whole.row(columns).head(classes);
  }
  return sums;
}

}  // namespace

template <typename Result>
std::optional<Result> sum_categorical_glm(const Argument* arguments) {
  const Argument &y = arguments[0], &x = arguments[1], &alpha = arguments[2], &beta = arguments[3];
  const bool sizes_agree =
      (y.is_scalar || y.size() == x.rows) && beta.rows == x.columns && beta.columns == alpha.size();
  if (!sizes_agree || x.rows == 0 || alpha.size() < 2) return {};
  const GlmSums sums = sum_rows(y, x, alpha, beta);
  if (!std::isfinite(sums.density + sums.by_alpha.sum() + sums.by_beta.sum())) return {};
  const Result result = sums.density;
  if constexpr (std::is_same_v<Result, var>) {
    alpha.connect(result, sums.by_alpha.data());
    beta.connect(result, sums.by_beta.data());
    if (x.is_parameter()) {
      const Eigen::MatrixXd weights = beta.values().reshaped(beta.rows, beta.columns);
      const Eigen::MatrixXd by_x = sums.slopes * weights.transpose();
      x.connect(result, by_x.data());
    }
  }
  return result;
}

template std::optional<double> sum_categorical_glm(const Argument*);
template std::optional<var> sum_categorical_glm(const Argument*);

}  // namespace stanforge
