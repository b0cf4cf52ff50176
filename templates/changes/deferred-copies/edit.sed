/^#include <stan\/io\/serializer.hpp>/a #include <stanforge/distributions.hpp>
