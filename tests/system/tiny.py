"""The smallest models, and a name with all that a shell, make, stanc or clang reads as syntax."""

UNOPTIMISED = "CXXFLAGS_PROGRAM=-O0 -Xclang -fno-validate-pch"
UNFUSED = "STANFORGE_ROW_COMPILER=false"
MODEL = (
    "transformed data { vector[2] y = [1, 2]'; } parameters { real x; } model { y ~ normal(x, 1); }"
)
ODD_NAME = """Jane's  "a,b" (1) $(error make) $(id) `id`;id;#%&é--use-opencl"""
