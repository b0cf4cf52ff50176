// Compiled on kernel_strings.hpp. It prints the length of each source.
#include <iostream>

int main() { std::cout << indexing.size() << " " << thread_block.size() << "\n"; }
