/^#include <stan\/math\/prim\/fun\/csr_matrix_times_vector.hpp>/a #include <stanforge/patches/sparse_product.hpp>
/^  using sparse_var_value_t$/i\  if constexpr (is_autodiff_v<T1>) return stanforge::sparse_product<return_t>(w, v_arena, u_arena, b);
