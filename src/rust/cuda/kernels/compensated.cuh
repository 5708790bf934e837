// What rounding lost of `a + b`, exactly: Knuth's two-sum. core/src/compensated.rs is the Rust twin.
__device__ inline double lost_in_sum(double a, double b) {
  const double sum = a + b, from_b = sum - a;
  return (a - (sum - from_b)) + (b - from_b);
}
