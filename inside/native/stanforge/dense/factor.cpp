#include <stanforge/dense/elements.hpp>
#include <stanforge/dense/factor.hpp>

namespace stanforge::dense {

// Stan's factorisation begins to fail where a pivot is this many epsilons of the largest, for each
// row. It was 0.18 for smooth covariances of 200 and 1,000 rows.
constexpr double ROUNDING = 0.25;

// With U the inverse of L', the matrix's adjoint is U S U' / 2, where S is symmetric, and has the
// lower triangle of L' times L's adjoint. A product or a solve adds only some w e' to that, so L's
// adjoint is never formed unless the host has read L.
class Factor {
 public:
  Factor(std::shared_ptr<Workspace> space, const Formula& formula, double tolerance)
      : rows(formula->rows),
        has_slope(formula->has_slope),
        elements(*space, formula),
        space_(space),
        tiles_(tiles_of(rows)),
        factor_(space->lend_triangles(tiles_)) {
    const Loan work = space->lend_triangles(tiles_), found = space->lend(size());
    elements.fill(work);
    if (elements.may_be_asymmetric()) on_tiles("dense_compare", 1, tolerance, *work);
    cl::Kernel &column = space->kernel("dense_column"), &update = space->kernel("dense_update");
    for (int p = 0; p < tiles_; p++) {
      space->run(column, groups(tiles_, TILE), tiles_, p, *work, *factor_);
      space->run(update, groups(tiles_ * (tiles_ - p - 1L), TILE), tiles_, p, *work, *factor_);
    }
    space->run(space->kernel("dense_diagonal"), {tiles_, TILE, TILE}, tiles_, *factor_, *found);
    diagonal = space->fetch(found, rows);
    on_diagonal.setZero(rows);
  }

  // Where rounding decides that, Stan's own code must.
  bool exists() const {
    const double noise = ROUNDING * rows * std::numeric_limits<double>::epsilon();
    return !rows ||
           (diagonal.allFinite() && diagonal.minCoeff() > std::sqrt(noise) * diagonal.maxCoeff());
  }

  Eigen::VectorXd apply(Side side, const Eigen::VectorXd& x) const {
    const Loan sent = space_->send(padded({x}).data(), size()), found = space_->lend(size());
    const int is_upper = side >= SOLVE, is_transposed = side == TRANSPOSE_TIMES || side == SOLVE;
    space_->run(space_->kernel("dense_times"), groups(tiles_, tiles_), tiles_, is_upper,
                is_transposed, *factor_, *sent, *found);
    return space_->fetch(found, rows);
  }

  Eigen::VectorXd fetch() const {
    const Eigen::VectorXd tiled = space_->fetch(factor_, triangles());
    Eigen::VectorXd found(rows * (rows + 1) / 2);
    for (long j = 0, at = 0; j < rows; j++) {
      for (long i = j; i < rows; i++) found[at++] = tiled[place(i, j)];
    }
    return found;
  }

  // A failed attempt stays on the tape, and has nothing to pass on.
  void pull() {
    if (pairs.empty() && on_diagonal.isZero(0) && !adjoint.size()) return;
    if (pairs.empty()) pairs.assign(2, Eigen::VectorXd::Zero(rows));
    pairs.insert(pairs.begin(), on_diagonal);
    const Eigen::MatrixXd lists = padded(pairs);
    const Loan sent = space_->send(lists.data(), lists.size());
    const Loan work = space_->lend_triangles(tiles_), whole = adjoint.size() ? whole_s() : nullptr;
    for (int term = 0; term < lists.cols() / 2; term++) {
      space_->run(space_->kernel("dense_spread"), {tiles_, space_->row_items, 8.0 * TILE * size()},
                  tiles_, term, *factor_, *sent, *work);
    }
    if (whole) on_tiles("dense_spread_whole", size(), *factor_, *whole, *work);
    on_tiles("dense_product", size(), 0.5, *factor_, *work);
    on_tiles("dense_transpose", 1, *work, *work);
    elements.pull(work);
    pairs.clear();
    on_diagonal.setZero();
    adjoint.resize(0);
  }

  const long rows;
  const bool has_slope;
  const Elements elements;
  Eigen::VectorXd diagonal;
  // What the reverse pass has brought: terms of S, each a w and an e, and S's diagonal term.
  std::vector<Eigen::VectorXd> pairs;
  Eigen::VectorXd on_diagonal;
  Eigen::VectorXd adjoint;  // of the host's copy of the triangle

 private:
  long size() const { return tiles_ * TILE; }
  long triangles() const { return size() * (size() + TILE); }
  // In a lower triangle. In an upper one it is a tile further.
  long place(long i, long j) const { return (i / TILE * (size() + TILE) + j) * TILE + i % TILE; }

  Eigen::MatrixXd padded(const std::vector<Eigen::VectorXd>& lists) const {
    Eigen::MatrixXd found = Eigen::MatrixXd::Zero(size(), lists.size());
    for (std::size_t at = 0; at < lists.size(); at++) found.col(at).head(rows) = lists[at];
    return found;
  }

  Workspace::Groups groups(long count, long depth) const {
    return {count, space_->group, 2.0 * TILE * TILE * depth};
  }

  template <typename... Arguments>
  void on_tiles(const char* name, long depth, const Arguments&... arguments) const {
    space_->run(space_->kernel(name), groups(long(tiles_) * tiles_, depth), tiles_, arguments...);
  }

  Loan whole_s() const {
    Eigen::VectorXd tiled = Eigen::VectorXd::Zero(triangles());
    for (long j = 0, at = 0; j < rows; j++) {
      for (long i = j; i < rows; i++) tiled[place(j, i) + TILE * TILE] = adjoint[at++];
    }
    const Loan product = space_->send(tiled.data(), triangles()), s = space_->lend(triangles());
    on_tiles("dense_transpose", 1, *factor_, *s);
    on_tiles("dense_product", size(), 1.0, *s, *product);
    on_tiles("dense_mirror", 1, *product, *s);
    return s;
  }

  const std::shared_ptr<Workspace> space_;
  const int tiles_;
  const Loan factor_;
};

namespace {

// The tape never destroys a callback, so it is held apart. It is too late for a second run.
void on_the_way_back(std::function<void()> action) {
  stan::math::reverse_pass_callback([held = stan::math::make_chainable_ptr(std::move(action))] {
    try {
      const DeviceLock lock;
      (*held)();
    } catch (const cl::Error& error) {
      stan::math::check_opencl_error("cholesky_decompose", error);
    }
  });
}

// `pull` is given the results' adjoints, unless all are 0.
Values results(Eigen::VectorXd numbers, bool are_vars,
               std::function<void(const Eigen::VectorXd&)> pull) {
  Values found;
  found.numbers = std::move(numbers);
  if (!are_vars) return found;
  for (double each : found.numbers) found.cells.push_back(new stan::math::vari(each, false));
  on_the_way_back([cells = found.cells, pull] {
    Eigen::VectorXd adjoints(cells.size());
    for (long at = 0; at < adjoints.size(); at++) adjoints[at] = cells[at]->adj_;
    if (!(adjoints.array() == 0).all()) pull(adjoints);
  });
  return found;
}

}  // namespace

// The first turn follows a success of Stan's own code, which may have had no need of symmetry.
FactorPointer factorised(const Formula& formula, bool is_general) {
  const FactorPointer factor = in_turn([&](Workspace& space) {
    const double tolerance = is_general ? 0 : stan::math::CONSTRAINT_TOLERANCE;
    const auto made = std::make_shared<Factor>(Turn::current->workspace, formula, tolerance);
    const bool is_first = space.factorised.insert(made->elements.macros()).second;
    if (is_first && !made->exists() && (is_general || made->elements.may_be_asymmetric()))
      Turn::current->give_up("a matrix is not symmetric and positive definite");
    require(made->exists());
    return made;
  });
  if (factor->has_slope) on_the_way_back([factor] { factor->pull(); });
  return factor;
}

Values applied(const FactorPointer& factor, Side side, Values x, bool are_vars) {
  require(x.size() == factor->rows);
  const Eigen::VectorXd y = in_turn([&](Workspace&) { return factor->apply(side, x.numbers); });
  require(y.allFinite());
  return results(y, are_vars, [=](const Eigen::VectorXd& by_y) {
    Eigen::VectorXd by_x;
    if (x.is_parameter() || side == TIMES || side == TRANSPOSE_SOLVE)
      by_x = factor->apply(Side(side ^ 1), by_y);
    for (std::size_t at = 0; at < x.cells.size(); at++) x.cells[at]->adj_ += by_x[at];
    if (!factor->has_slope) return;
    const Eigen::VectorXd w[] = {by_x, y, -by_y, -x.numbers}, e[] = {x.numbers, by_y, y, by_x};
    factor->pairs.insert(factor->pairs.end(), {w[side], e[side]});
  });
}

Values diagonal_of(const FactorPointer& factor, bool are_vars) {
  return results(factor->diagonal, are_vars, [=](const Eigen::VectorXd& adjoints) {
    factor->on_diagonal += adjoints.cwiseProduct(factor->diagonal);
  });
}

Values triangle_of(const FactorPointer& factor, bool are_vars) {
  return results(in_turn([&](Workspace&) { return factor->fetch(); }), are_vars,
                 [=](const Eigen::VectorXd& adjoints) {
                   if (!factor->adjoint.size()) factor->adjoint.setZero(adjoints.size());
                   factor->adjoint += adjoints;
                 });
}

}  // namespace stanforge::dense
