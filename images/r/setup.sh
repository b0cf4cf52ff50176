step "Setting up R"
cp "$here"/r/*.R "$private/"
# Unlike Rprofile.site, this profile is read under --vanilla too.
cat "$here/r/Rprofile" >>"$prefix/lib/R/library/base/R/Rprofile"
# cmdstanr's check of the toolchain looks for this name.
[ -e "$prefix/bin/g++" ] || ln -s x86_64-conda-linux-gnu-g++ "$prefix/bin/g++"
