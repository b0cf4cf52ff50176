step "Setting up R"
cp "$here"/r/*.R "$private/"
# R CMD splits its arguments again, and $here may have spaces.
(cd "$here/r" && env -i PATH="$prefix/bin:$PATH" HOME="$private" LANG=C.UTF-8 \
    R CMD INSTALL --no-docs --no-test-load --library="$prefix/lib/R/library" stanforge)
# Unlike Rprofile.site, this profile is read under --vanilla too.
cat "$here/r/Rprofile" >>"$prefix/lib/R/library/base/R/Rprofile"
# cmdstanr's check of the toolchain looks for this name.
[ -e "$prefix/bin/g++" ] || ln -s x86_64-conda-linux-gnu-g++ "$prefix/bin/g++"
