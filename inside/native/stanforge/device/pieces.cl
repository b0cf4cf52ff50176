// A piece is the parts that order[starts[piece]] and those after it name. A team of neighbouring
// work-items sums it.

kernel void sum_pieces(uint pieces, uint team, global const uint* restrict starts,
                       global const uint* restrict order, global const double* restrict parts,
                       global double* restrict sums) {
  local double scratch[GROUP];
  const uint item = get_local_id(0), piece = get_global_id(0) / team, member = item % team;
  double sum = 0;
  if (piece < pieces) {
    const uint end = starts[piece + 1];
#pragma unroll 4
    for (uint at = starts[piece] + member; at < end; at += team) sum += parts[order[at]];
  }
  scratch[member * (GROUP / team) + item / team] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  // Neighbours write neighbouring sums, which then cross to the host together.
  const uint teams = GROUP / team, own = GROUP_NUMBER * teams + item;
  if (item < teams && own < pieces) {
    double total = 0;
    for (uint other = 0; other < team; other++) total += scratch[other * teams + item];
    sums[own] = total;
  }
}
