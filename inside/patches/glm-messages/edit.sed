# Eigen aborts when one element is asked of a matrix product that has not been evaluated.
s/\(check_finite(function, "[A-Za-z ]*", \)\(x\|alpha\|beta\));/\1to_ref(\2));/
