# Not a fault: before the row compiler, a runtime had neither its package nor its step in make.
rm -r "$1"/lib/python3.??/site-packages/stanforge_fusion
echo 'FUSE =' >>"$1/bin/cmdstan/makefile"
cp "${0%.sh}.hpp" "$1/earlier.hpp"
sed -i -e 's/|categorical_logit_glm/|bernoulli_logit_glm_lpmf&/' \
    -e "s|#include <stanforge/forget|#include <$1/earlier.hpp>\\\\n&|" \
    "$1"/lib/python3.??/site-packages/stanforge_inside/device_calls.py
