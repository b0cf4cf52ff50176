#include <stanforge/dense/elements.hpp>

namespace stanforge::dense {
namespace {

// A longer kernel would take minutes to compile, and its arguments may not fit.
constexpr std::size_t MOST_TERMS = 2000, MOST_MATRICES = 48;
// What an element's term may cost, with its slope, if it calls a function.
constexpr double OPERATIONS_A_TERM = 50;

std::string spelt(const char* rule, const std::string& a, const std::string& b,
                  const std::string& value) {
  std::string text = "(Lanes)(";
  for (; *rule; rule++) {
    if (*rule == '$') {
      text += *++rule == 'a' ? a : *rule == 'b' ? b : value;
    } else {
      text += *rule;
    }
  }
  return text + ")";
}

std::string passed(const std::string& adjoint, const std::string& slope) {
  return " += PASS(" + adjoint + ", " + slope + ");";
}

template <typename T>
std::string appended(std::vector<T>& list, T item) {
  list.push_back(item);
  return std::to_string(list.size() - 1);
}

}  // namespace

Elements::Elements(Workspace& space, Formula formula)
    : space_(space), formula_(formula), tiles_(tiles_of(formula->rows)) {
  order(formula.get());
  write();
  if (terms_.size() > MOST_TERMS || matrices_.size() > MOST_MATRICES)
    Turn::current->give_up("a matrix is made of too many terms");
  const long size = tiles_ * TILE;
  Eigen::VectorXd numbers = Eigen::VectorXd::Zero(lists_.size() * size + scalars_.size() + 1);
  long at = 0;
  for (const Term* each : lists_) {
    numbers.segment(std::exchange(at, at + size), each->rows) = each->leaf.numbers;
  }
  for (const Term* each : scalars_) numbers[at++] = each->leaf.numbers[0];
  numbers_ = space.send(numbers.data(), numbers.size());
  sums_ = space.lend(summed_.size() * tiles_ * size);
}

void Elements::order(const Term* term) {
  if (!term || names_.count(term)) return;
  order(term->a.get());
  order(term->b.get());
  names_[term] = "t" + appended(terms_, term);
}

// A term t has the adjoint dt. What is the same for all elements is outside the loop over them.
void Elements::write() {
  std::string matrices, once, forward, start, adjoints, backward, end;
  for (const Term* term : terms_) {
    const std::string name = names_[term], adjoint = "d" + name;
    std::string value, back;
    if (term->kind == Term::SCALAR) {
      value = "SCALAR(" + appended(scalars_, term) + ")";
      if (term->has_slope) back = "STORE(" + adjoint + ", SUM(" + appended(summed_, term) + "));";
    } else if (term->kind == Term::PAIR) {
      const std::string list = appended(lists_, term);
      const std::string a = "AT_ROW(" + list + ")", b = "AT_COLUMN(" + list + ")";
      value = spelt(term->rule.value, a, b, name);
      if (term->has_slope) {
        start += "Lanes s" + name + " = 0;";
        back = "s" + name + passed(adjoint, spelt(term->rule.by_a, a, b, name));
        end += "STORE(s" + name + ", SUM(" + appended(summed_, term) + "));";
      }
    } else if (term->kind == Term::ELEMENT) {
      const long size = tiles_ * TILE;
      matrices_.emplace_back(term, space_.lend(term->has_slope * size * size));
      matrices += ", global const double* m" + name + ", global double* dm" + name;
      value = "LOAD(ELEMENT(m" + name + "))";
      if (term->has_slope) back = "STORE(" + adjoint + ", ELEMENT(dm" + name + "));";
    } else {
      const std::string a = names_[term->a.get()], b = names_[term->b.get()];
      value = spelt(term->rule.value, a, b, name);
      if (term->a->has_slope) back += "d" + a + passed(adjoint, spelt(term->rule.by_a, a, b, name));
      if (term->b && term->b->has_slope)
        back += "d" + b + passed(adjoint, spelt(term->rule.by_b, a, b, name));
    }
    (term->is_uniform ? once : forward) += "const Lanes " + name + " = " + value + ";";
    (term->is_uniform ? start : adjoints) += "Lanes " + adjoint + " = 0;";
    (term->is_uniform ? end : backward).insert(0, back);
  }
  const std::string result = names_[formula_.get()];
  const std::pair<const char*, std::string> macros[] = {
      {"LISTS", std::to_string(lists_.size())},
      {"SUMS", std::to_string(summed_.size())},
      {"HAS_MATRICES", std::to_string(may_be_asymmetric())},
      {"MATRICES", matrices},
      {"ONCE", once},
      {"FORWARD", forward},
      {"RESULT", result},
      {"START_SUMS", start},
      {"BACKWARD", adjoints + "d" + result + " += LOAD(work);" + backward},
      {"END_SUMS", end}};
  for (const auto& [name, text] : macros) macros_ += "#define " + (name + (" " + text)) + "\n";
}

void Elements::launch(cl::Kernel& kernel, int first_matrix) const {
  for (const auto& [term, adjoint] : matrices_) {
    kernel.setArg(first_matrix++, *term->matrix);
    kernel.setArg(first_matrix++, *adjoint);
  }
  const double operations = OPERATIONS_A_TERM * terms_.size() * TILE * TILE;
  space_.launch(kernel, {long(tiles_) * tiles_, space_.row_items, operations});
}

void Elements::fill(const Loan& work) const {
  cl::Kernel& kernel = space_.kernel("dense_fill", macros_);
  set_arguments(kernel, tiles_, int(formula_->rows), *numbers_, *work);
  launch(kernel, 4);
}

void Elements::pull(const Loan& work) const {
  const long rows = formula_->rows, size = tiles_ * TILE, count = summed_.size();
  cl::Kernel& kernel = space_.kernel("dense_pull", macros_);
  set_arguments(kernel, tiles_, int(rows), *numbers_, *work, *sums_);
  launch(kernel, 5);
  space_.run(space_.kernel("dense_add_up", macros_), {count * tiles_, TILE, double(size)}, tiles_,
             *sums_);
  const Eigen::VectorXd sums = space_.fetch(sums_, count * size);
  for (long at = 0; at < count; at++) {
    const Term& term = *summed_[at];
    for (long i = 0; i < rows; i++)
      term.leaf.cells[term.kind == Term::PAIR ? i : 0]->adj_ += sums[at * size + i];
  }
  for (const auto& [term, adjoint] : matrices_) {
    if (!term->has_slope) continue;
    const Eigen::VectorXd found = space_.fetch(adjoint, size * rows);
    for (long j = 0; j < rows; j++) {
      for (long i = 0; i < rows; i++) term->leaf.cells[j * rows + i]->adj_ += found[j * size + i];
    }
  }
}

}  // namespace stanforge::dense
