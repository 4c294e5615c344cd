// The decision above the root, as ../gadget.py describes it. One block takes all lanes.

// A rule of CFR's family treats each action by itself, once it has the mean.
struct LoneAction {
  real* states;  // the first; the others follow at this stride
  int stride;
  real value, mean, weight;

  template <bool WRITES, class Body>
  INLINE void each(Body body) {
    Action<real> action = {value};
    EACH_STATE action.state[s] = states[s * stride];
    body(action);
    EACH_STATE states[s * stride] = action.state[s];
    weight = action.weight;
  }
};

// In a fixed order, and for every thread.
INLINE real block_total(real own) {
  real* of_warp = (real*)shared_memory();
  for (int gap = WARP / 2; gap; gap /= 2) own += __shfl_xor_sync(WHOLE_WARP, own, gap);
  __syncthreads();
  if (threadIdx.x % WARP == 0) of_warp[threadIdx.x / WARP] = own;
  __syncthreads();
  real total = 0;
  for (int warp = 0; warp < blockDim.x / WARP; warp++) total += of_warp[warp];
  return total;
}

#define EACH_OWN_LANE for (int lane = threadIdx.x; lane < a.width; lane += blockDim.x)

extern "C" __global__ void __launch_bounds__(THREADS, 1) learn_gadget(const Arguments a) {
  const auto at = [&](int row, int lane) -> real& { return a.rows[row * a.width + lane]; };
  const auto gain = [&](int lane) { return (a.values[lane] - at(PROMISED, lane)) * at(WORTH, lane); };
  wait_for_previous_kernel();
  const Factors factors = Factors::of(a.factors[a.clock[a.player]]);
  const auto weight = [&](int action, int lane, real value, real mean) {
    LoneAction lone = {&at(FIRST_STATE + action, lane), 2 * a.width, value, mean};
    update(lone, factors);
    return lone.weight;
  };
  const auto enter = [&](int lane, real weight, real total) {
    if (total > real(a.threshold)) at(SHARE, lane) = weight / total;
    at(REACH, lane) = (at(SHARE, lane) + real(a.tremble)) * at(WORTH, lane);
  };

  real mean = 0, total = 0;
  EACH_OWN_LANE {
    at(MEAN_WEIGHT, lane) = at(MEAN_WEIGHT, lane) * real(factors.fade) + 1;
    at(MEAN_REACH, lane) += (at(REACH, lane) - at(MEAN_REACH, lane)) / at(MEAN_WEIGHT, lane);
    const real own = at(SHARE, lane) * gain(lane);
    mean += own;
    if (a.picks_hand) continue;
    const real entering = weight(0, lane, gain(lane), own);
    enter(lane, entering, entering + weight(1, lane, 0, own));
  }
  if (!a.picks_hand) return;

  // The row of the reach holds each weight until their total is known.
  mean = block_total(mean);
  EACH_OWN_LANE total += at(REACH, lane) = weight(0, lane, gain(lane), at(WORTH, lane) > 0 ? mean : 0);
  total = block_total(total);
  EACH_OWN_LANE enter(lane, at(REACH, lane), total);
}
