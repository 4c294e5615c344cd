// The player's side of a pass: sum the actions' values up the tree, and learn.

struct Decision {
  int4 words;
  __device__ int node() const { return words.x; }
  __device__ int first_row() const { return words.y; }
  __device__ int actions() const { return words.z & 0xffff; }  // 0 at an entry of the opponent's
  __device__ int level() const { return words.z >> 16; }       // it needs the levels before it
  __device__ int value_row() const { return words.w; }
};

// Adds the values of the player's next decisions below a row.
__device__ __forceinline__ Quad with_below(const Arguments& a, const real* values, int row,
                                           Quad value) {
  const int end = __ldg(a.below_start + row + 1);
#pragma unroll 1
  for (int at = __ldg(a.below_start + row); at < end; at += 2) {
    const Quad first = load(values + __ldg(a.below + at) * a.width);
    const Quad second = at + 1 < end ? load(values + __ldg(a.below + at + 1) * a.width) : Quad{};
    EACH_LANE value.at[k] += first.at[k] + second.at[k];
  }
  return value;
}

// The node's value. `state` is the offset of its first row of regrets.
template <int N>
__device__ __forceinline__ Quad decide(const Arguments& a, const Strategy<N>& strategy,
                                       Rows<N>& direct, const real* values, int first_row,
                                       size_t state, const Discounts& rule) {
  if (N) {
#pragma unroll
    for (int action = 0; action < N; action++)
      direct.held[action] = with_below(a, values, first_row + action, direct[action]);
  }
  const auto value_of = [&](int action) {
    return N ? direct[action] : with_below(a, values, first_row + action, direct[action]);
  };
  Quad mean = {};
#pragma unroll
  for (int action = 0; action < strategy.actions(); action++) {
    const Quad value = value_of(action), share = strategy.probability(action);
    EACH_LANE mean.at[k] += share.at[k] * value.at[k];
  }
  if (a.mode == PLAY) return mean;
  if (a.mode == BEST) {
    Quad most = value_of(0);
#pragma unroll
    for (int action = 1; action < strategy.actions(); action++) {
      const Quad value = value_of(action);
      EACH_LANE most.at[k] = fmax(most.at[k], value.at[k]);
    }
    if (strategy.lock) EACH_LANE if (strategy.lock[k] >= 0) most.at[k] = mean.at[k];
    return most;
  }
#pragma unroll
  for (int action = 0; action < strategy.actions(); action++) {
    const size_t row = state + action * a.width;
    const Quad value = value_of(action);
    Quad regret = a.upcoming ? load(a.regret + row) : strategy.rows[action], next;
    EACH_LANE {
      const real gain = value.at[k] - mean.at[k];
      regret.at[k] = discounted(regret.at[k] + gain, rule.keep_positive, rule.keep_negative);
      next.at[k] = positive_part(regret.at[k] + rule.predict * gain);
    }
    store(a.regret + row, regret);
    if (a.upcoming) store(a.upcoming + row, next);
  }
  return mean;
}

// A block takes 128 lanes of a task, and its warps take the decisions in turn, deepest first.
// A warp loads a decision's own rows before it waits for the levels below.
extern "C" __global__ void __launch_bounds__(512, 1) decisions(const Arguments a) {
  const int slices = (a.width + WARP * QUAD - 1) / (WARP * QUAD), warps = blockDim.x / WARP;
  // Backwards, to start on what `terminals` left in the L2 cache, and to end on where it starts.
  const size_t task = a.tasks - 1 - blockIdx.x / slices;
  const int wanted = (blockIdx.x % slices * WARP + threadIdx.x % WARP) * QUAD;
  const bool idle = wanted >= a.width;
  const int lane = idle ? 0 : wanted, board = task % a.boards;
  real* values = a.values + task * (a.rows + a.entries) * a.width + lane;
  for (int at = threadIdx.x * 8; at < a.rows + a.entries; at += blockDim.x * 8)
    prefetch_to_l1(a.below + __ldg(a.below_start + at));
  int at = warp_number(), level = 0;
  Decision next = {__ldg(a.nodes + min(at, a.node_count))};
  wait_for_previous_kernel();

  const int iteration = a.clock[a.player];
  const auto wait_for_level = [&](int wanted_level) {
    for (; level < wanted_level; level++) meet_block();
  };
  for (; at < a.node_count; at += warps) {
    const Decision decision = next;
    next.words = __ldg(a.nodes + min(at + warps, a.node_count));
    const int first_row = decision.first_row();
    real* out = values + decision.value_row() * a.width;
    if (idle || !decision.actions()) {
      wait_for_level(decision.level());
      if (!idle) store(out, with_below(a, values, first_row, load(out)));
      continue;
    }
    const size_t state = (task * a.rows + first_row) * a.width + lane;
    const int actions = decision.actions();
    with_strategy(a, board, decision.node(), lane, a.played + state, a.width, actions,
                  [&](auto strategy) {
                    auto direct = strategy.rows_at(values + first_row * a.width);
                    const Discounts rule = Discounts::of(a.factors[iteration]);
                    strategy.match(a.threshold);
                    wait_for_level(decision.level());
                    store(out, decide(a, strategy, direct, values, first_row, state, rule));
                  });
  }
  wait_for_level(a.levels - 1);
  // The other player's kernels read the other clock, so none races with this store.
  if (a.ticks && blockIdx.x == 0 && threadIdx.x == 0) a.clock[1 - a.player] = iteration + a.player;
}
