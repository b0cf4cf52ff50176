/^#include <stan\/io\/serializer.hpp>/a #include <stanforge/glm_overloads.hpp>
