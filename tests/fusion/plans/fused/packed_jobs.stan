// A job packs only its own parameters, and an appended row counts as one.
functions {
  array[] vector packed(matrix b) {
    array[cols(b)] vector[2] own;
    for (j in 1 : cols(b)) own[j] = exp(b[ : , j]);
    return own;
  }
  vector job(vector shared, vector own, array[] real y, array[] int unused) {
    return [normal_lpdf(y | shared[1] + own[1], own[2])]';
  }
}
data {
  int J, M;
  array[J, M] real y;
  array[J, 0] int unused;
}
parameters {
  vector[1] shared;
  row_vector[J] u, v;
}
model {
  target += sum(map_rect(job, shared, packed(append_row(u, v)), y, unused));
}
