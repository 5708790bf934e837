// The operands of a round of the search for nearest neighbours. core/src/neighbours.rs describes them.

struct Points {
  u64 count, stride;
  const void *coordinates;
  const float *terms;
};

struct Round {
  Points queries, points;
  const int *positions;
  // `own` is zero if a query may be its own neighbour.
  u64 width, terms, k, own, begin, end;
  double scale;
  double *distances;
  int *found;
  // For each query: how many points passed the screen, and the first `capacity` of them.
  unsigned *counts, *candidates;
  u64 capacity;
};
