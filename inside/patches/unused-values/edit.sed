0,/^namespace stan {/s//#include <stanforge\/patches\/unused.hpp>\n\n&/

# A result that is one number. Not every callback may be skipped: a constraint's also serves the
# Jacobian. So this is done file by file.
s/^  void chain() {/& if (adj_ == 0) return;/
s/(\(const \)\?auto&&\? \(vi\|res\))\( mutable\)\? {/& if (stanforge::is_unused(\2)) return;/
s/^  reverse_pass_callback(\[arena_v, arena_v_val, res\]() mutable {/& if (res.adj() == 0) return;/

# The densities.
s/ret\]() mutable { \(update_adjoints(operand, partial, ret);\)/ret]() mutable { if (ret.adj() != 0) \1/

# Powers of matrices leave out the elements that they mark.
s/\(are_vals_zero = to_ref(.* != 0.0\));/\1 \&\& ret.adj().array() != 0.0);/

# Other results that are matrices. First, each statement is put on one line.
/^ *[a-z_(]*[A-Za-z0-9_]*\.adj()/!b
:join
/;/!{N;s/\n */ /;b join}
/are_vals_zero/b

# In loops over the elements.
/coeff\(Ref\)\?(i, j) [-+]= \|av.adj() += res_adj/{
  s/^ */&if (RESULT.adj().coeff(i, j) != 0) /
  /res_adj/s/RESULT/res/
  s/RESULT/ret/
  b
}

# In whole arrays, or their sums.
s/(\(\(inv_m \* \)\?\(res\|ret\)\.adj()\.array() [*/] .*\|inv_m \* res\.adj()\.array()\))\.sum()/stanforge::passed_on(RESULT, \1).sum()/
s/(\(inv_times_\(adj \* res.val().array()\|res\)\))\.sum()/stanforge::passed_on(res, \1).sum()/
/\(res\|ret\|vi\)\.adj\(_op\)\?()\(\.array()\|)\) [*/]\|[*/] \(res\|ret\|vi\)\.adj\(_op\)\?()\.array()\|inv_times_\(adj\|res\)\|ret_mul/{
  s/^\( *\(as_array_or_scalar([a-z]*\.adj())\|[A-Za-z0-9_]*\.adj()\.array()\) [-+]= \)\(.*\);/\1stanforge::passed_on(RESULT, \3);/
  s/\(adj() += \)(\(.*array().*\))\.matrix();/\1stanforge::passed_on(RESULT, \2).matrix();/
}
/vi\.adj/s/RESULT/vi/
/ret\.adj\|ret_mul/s/RESULT/ret/
s/RESULT/res/
