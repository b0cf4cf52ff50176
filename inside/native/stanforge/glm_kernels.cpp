// A GLM's gradient is one write, one launch and one read. A wide one has further launches.
#include <stanforge/glm.hpp>

namespace stanforge {
namespace {

constexpr char GLM_SOURCE[] = {
#embed "kernels/glm.cl" suffix(, )
    0};

// A work-item has registers for this many classes, and for as many derivatives by beta.
constexpr int MOST_HELD = 32;

// The intercepts or cut points of the classes, and then beta.
Eigen::VectorXd coefficients_of(const Glm& glm, int intercepts) {
  Eigen::VectorXd both = Eigen::VectorXd::Zero(intercepts + glm.beta.size());
  if (glm.has_classes()) both.head(intercepts) = glm.alpha.values();
  both.tail(glm.beta.size()) = glm.beta.values();
  return both;
}

// The host adds the normal's terms that are the same in every row.
bool has_shared_terms(const Glm& glm) { return glm.family == NORMAL && glm.scale.is_scalar; }

int glm_terms(const Glm& glm) {
  const bool predictor =
      glm.x.is_parameter() || glm.alpha.is_parameter() || glm.beta.is_parameter();
  return (glm.propto ? 0 : Rows::CONSTANTS) | (predictor ? Rows::SECOND : 0) |
         (glm.scale.is_parameter() ? Rows::THIRD : 0);
}

// How glm_columns covers slopes' * [x, 1]: a launch for each band of classes.
struct Product {
  Product(const Glm& glm, int wanted_columns)
      : width(std::min(glm.width(), MOST_HELD)),
        block(std::max(1, 16 / width)),
        blocks(divide_up(wanted_columns, block)),
        bands(divide_up(glm.width(), width)),
        chunk(Device::current().chunk(glm.rows, wanted_columns, std::max(1, blocks))),
        pieces(divide_up(glm.rows, chunk)) {}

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

Eigen::VectorXd sum_by_cut(const Eigen::MatrixXd& by_cuts, int cuts) {
  Eigen::VectorXd padded = Eigen::VectorXd::Zero(cuts + 2);
  for (Eigen::Index row = 0; row < by_cuts.rows(); row++) {
    const int y = by_cuts(row, CLASS);
    padded[y - 1] += by_cuts(row, BY_LOWER);
    padded[y] += by_cuts(row, BY_UPPER);
  }
  return padded.segment(1, cuts);
}

}  // namespace

GlmSums sum_rows(const Glm& glm) {
  const int rows = glm.rows, columns = glm.x.columns, width = glm.width();
  const int x_rows = glm.x.rows, x_step = x_rows == rows;
  const int intercepts = glm.has_classes() ? glm.alpha.size() : 1;
  const bool many = intercepts > MOST_HELD, holds_beta = !many && glm.beta.size() <= MOST_HELD;
  const int held = holds_beta ? columns : 0;
  const int row_sums = BY_INTERCEPT + (many ? 0 : intercepts + held * width);
  const bool with_ones = many && glm.family == CATEGORICAL && glm.alpha.is_parameter();
  const bool with_product = with_ones || (!holds_beta && glm.beta.is_parameter());
  const auto by_row = [](const Argument& each) { return each.is_parameter() && !each.is_scalar; };
  const bool host_needs_slopes =
      by_row(glm.x) || by_row(glm.y) || (by_row(glm.alpha) && !glm.has_classes());

  GlmSums sums;
  sums.slopes.resize(host_needs_slopes ? rows : 0, width);
  sums.by_scales.resize(by_row(glm.scale) ? rows : 0, 1);
  Eigen::MatrixXd by_cuts(many && glm.family == ORDERED ? rows : 0, int(CLASS_COLUMNS));
  const Eigen::VectorXd coefficients = coefficients_of(glm, intercepts);

  Work work;
  const int chunk = Device::current().chunk(rows, std::max(columns, 16)),
            groups = divide_up(rows, chunk);
  const Product product(glm, with_product ? columns + with_ones : 0);
  const long row_totals = long(groups) * row_sums;
  const long all_totals = row_totals + product.bands * product.band_size();
  if (all_totals > INT_MAX) {
    sums.density = NAN;  // which leaves the call to the CPU
    return sums;
  }
  const bool give_slopes = host_needs_slopes || with_product || many;
  const cl::Buffer &x = work.send(glm.x), &totals = work.allocate(all_totals),
                   &sent = work.write(coefficients.data(), coefficients.size() * sizeof(double)),
                   &slopes = work.allocate(give_slopes ? long(rows) * width : 0),
                   &others = work.allocate(sums.by_scales.size() + by_cuts.size());

  if (many) {
    work.launch({"glm_many_classes", GLM_SOURCE, {{"FAMILY", glm.family}, {"SUMS", row_sums}}},
                groups, x, x_rows, x_step, columns, rows, chunk, sent, intercepts, glm.y, slopes,
                others, totals);
  } else {
    const Argument none(0.0);
    const int wanted = (give_slopes ? GIVE_SLOPES : 0) | (by_row(glm.scale) ? GIVE_BY_SCALES : 0);
    work.launch({"glm_rows",
                 GLM_SOURCE,
                 {{"FAMILY", glm.family},
                  {"INTERCEPTS", intercepts},
                  {"WIDTH", width},
                  {"COLUMNS", held},
                  {"SUMS", row_sums}}},
                groups, x, x_rows, x_step, columns, rows, chunk, sent,
                has_shared_terms(glm) ? 0 : glm_terms(glm), wanted, glm.y, glm.trials,
                glm.has_classes() ? none : glm.alpha, glm.scale, slopes, others, totals);
  }
  for (int band = 0; with_product && band < product.bands; band++) {
    work.launch({"glm_columns",
                 GLM_SOURCE,
                 {{"WIDTH", product.width},
                  {"COLUMNS", product.block},
                  {"WITH_ONES", with_ones},
                  {"SUMS", product.block * product.width}}},
                long(product.blocks) * product.pieces, x, x_rows, x_step, columns, rows,
                product.chunk, product.blocks, slopes, band * product.width, width, totals,
                int(row_totals + band * product.band_size()));
  }
  work.read(slopes, sums.slopes);
  work.read(others, many ? by_cuts : sums.by_scales);
  const Eigen::VectorXd found = work.finish(totals, all_totals);

  const Eigen::VectorXd total = add_up(found.data(), row_sums, groups);
  sums.density = total[DENSITY];
  sums.by_scale = total[BY_SCALE];
  if (has_shared_terms(glm)) {
    sums.density += rows * Rows::normal_lpdf(glm_terms(glm), 0, 0, glm.scale.scalar()).density;
  }
  if (!many) sums.by_intercepts = total.segment(BY_INTERCEPT, intercepts);
  if (holds_beta) sums.by_beta = total.tail(held * width);
  if (with_product) {
    const Eigen::MatrixXd whole = product.collect(found.data() + row_totals);
    sums.by_beta = whole.topLeftCorner(columns, width);
    if (with_ones) sums.by_intercepts = whole.row(columns).head(width);
  }
  // A finite density shows that every class is in range.
  if (by_cuts.size() && std::isfinite(sums.density)) {
    sums.by_intercepts = sum_by_cut(by_cuts, intercepts);
  }
  return sums;
}

}  // namespace stanforge
