// Joins the rendered program (Arguments, Inputs, load and compute) to the kernels that run it.

__device__ __noinline__ Result compute_exactly(const Arguments &arguments, Inputs inputs) {
  return compute<true>(arguments, inputs);
}

__device__ inline Result element(const Arguments &arguments, const Packs &packs, int lane) {
  const Inputs inputs = pick(packs, lane);
  const Result result = compute<ALWAYS_EXACT>(arguments, inputs);
  // Only a real result can be unequal to itself; an integer NA is exact already.
  return !ALWAYS_EXACT && result != result ? compute_exactly(arguments, inputs) : result;
}
