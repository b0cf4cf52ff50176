// What a density of one row takes and gives, in the C that OpenCL and C++ share.
//
// `terms` has a bit for each argument that is a parameter, and CONSTANTS unless the statement is
// a `~`. A density keeps just the terms that Stan's function keeps, oddities included.
//
// A density serves only finite arguments inside its support. For any others it gives a number
// that is not finite, and the caller then asks Stan's own function, which has the checks, the
// messages and the limits.
//
// NAME_is_delicate says where Stan's formula loses digits, or multiplies 0 by infinity. There the
// CPU takes ours too.

enum { FIRST = 1, SECOND = 2, THIRD = 4, FOURTH = 8, CONSTANTS = 16, UPPER = 32 };

// In `terms`, on the CPU: autodiff will differentiate the derivatives.
enum { NESTED = 64 };

typedef struct {
  double density, by[4];  // by[i] is the derivative by argument i, if that is a parameter
} Row;

// A shape, and the terms that depend on it alone. NAME_prepared takes them ready made, so that a
// kernel can find them once for all its rows.
typedef struct {
  double value, log_value, term, by_value;
} Shape;

// Whether a term of these arguments is kept.
static inline bool keeps(int terms, int arguments) { return terms & (arguments | CONSTANTS); }

static inline Row only_if(bool supported, Row row) {
  if (!supported) row.density = NAN;
  return row;
}

// Stan squares some scales, and its answer where that overflows must stand.
static inline bool can_be_squared(double scale) { return scale > 1e-100 && scale < 1e100; }

// Stan's formulas lose about as many digits as a count or a shape has. A shape that leads to a
// limit (Poisson, normal) has a likelihood so flat that less noise than that would show.
enum { LARGE = 1000, NEAR_LIMIT = 100 };
