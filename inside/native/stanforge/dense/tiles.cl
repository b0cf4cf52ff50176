// A matrix is padded to `tiles` squares of TILE rows, each stored by columns. A buffer holds a
// lower and an upper triangle, so a row of tiles has two for the diagonal. Within a triangle's row,
// the columns of one tile follow those of the last.
#define AREA (TILE * TILE)
#define LOWER(I, J) (((I) * (tiles + 1L) + (J)) * AREA)
#define UPPER(I, J) (LOWER(I, J) + AREA)
#define EITHER(I, J) ((I) < (J) ? UPPER(I, J) : LOWER(I, J))

// A launch may be one slice of many, which get_group_id does not know.
#define OWN_GROUP ((int)(get_global_id(0) / get_local_size(0)))
#define OWN_ITEM ((int)get_local_id(0))
#define UNROLLED _Pragma("unroll") for

// A work-item of a CPU takes LANES neighbouring rows at once.
#define PASTED(name, lanes) name##lanes
#define OF_LANES(name, lanes) PASTED(name, lanes)
#if LANES == 8  // or clang halves the vectors, and runs out of registers
#define WIDE __attribute__((min_vector_width(512)))
#else
#define WIDE
#endif
#if LANES == 1
typedef double Lanes;
#define LOAD(from) (*(from))
#define STORE(value, to) (*(to) = (value))
#define LANE_NUMBERS 0.0
#else
typedef OF_LANES(double, LANES) Lanes;
#define LOAD(from) (*(global const Lanes*)(from))
#define STORE(value, to) (*(global Lanes*)(to) = (value))
#define LANE_NUMBERS OF_LANES(vload, LANES)(0, lane_numbers)
constant double lane_numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
#endif
