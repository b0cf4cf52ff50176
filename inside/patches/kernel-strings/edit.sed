# With a precompiled header, clang can initialise a kernel before the std::string that holds
# its source, which is then empty. A constant has no initialiser to run.
s/^static const std::string /static constexpr const char* /
