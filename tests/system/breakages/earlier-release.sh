# Not a fault: before the row compiler, a runtime had neither its package nor its step in make.
rm -r "$1"/lib/python3.??/site-packages/stanforge_fusion
echo 'FUSE =' >>"$1/bin/cmdstan/makefile"
