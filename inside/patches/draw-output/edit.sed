/^#include <stan\/callbacks\/writer.hpp>/a #include <stanforge/patches/write_draw.hpp>
s/^    write_vector(values);/    if (!stanforge::write_draw(*output_, values)) write_vector(values);/
