# matrix_multiply.hpp. An upper triangle that is wider than tall ends before its diagonal does.
s/? N : wgid + 1$/? N : min(wgid + 1, N)/

# multiply_transpose.hpp. A sum over no columns is zero.
/^  if (A.size() == 0) {/a\    temp.setZero();
