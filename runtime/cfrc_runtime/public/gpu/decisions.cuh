// The player's side of a pass: sum the actions' values up the tree, and learn.

struct Decision {
  int4 words;
  __device__ int node() const { return words.x; }
  __device__ int first_row() const { return words.y; }
  __device__ int actions() const { return words.z & 0xffff; }  // 0 at a root of the opponent's
  __device__ int level() const { return words.z >> 16; }       // it needs the levels before it
  __device__ int value_row() const { return words.w; }
};

// Adds the values of the player's next decisions below a row.
INLINE Quad with_below(const Arguments& a, const real* values, int row, Quad value) {
  const int end = __ldg(a.below_start + row + 1);
#pragma unroll 1
  for (int at = __ldg(a.below_start + row); at < end; at += 2) {
    const Quad first = load(values + __ldg(a.below + at) * a.width);
    const Quad second = at + 1 < end ? load(values + __ldg(a.below + at + 1) * a.width) : Quad{};
    value = value + (first + second);
  }
  return value;
}

// A thread's lanes of a decision, as a rule sees them.
template <int N>
struct Choice {
  const Arguments& a;
  const Strategy<N>& strategy;
  const Rows<N>& direct;  // with N > 0, what lies below has been added
  const real* values;
  int first_row;
  size_t cell;  // -> the player's state
  real tied;
  Quad mean;

  INLINE int actions() const { return strategy.actions(); }

  template <bool WRITES, class Body>
  INLINE void each(Body body) {
    const size_t stride = size_t(a.tasks) * a.rows * a.width;
    UNROLL(k, actions()) {
      const size_t row = cell + k * a.width;
      const Quad value = N ? direct[k] : with_below(a, values, first_row + k, direct[k]);
      Action<Quad> action = {value, strategy.probability(k), load(a.plan + row)};
      EACH_STATE action.state[s] =
          s == a.implying_state ? strategy.rows[k] : load(a.state + s * stride + row);
      body(action);
      if (!WRITES) continue;
      EACH_STATE store(a.state + s * stride + row, action.state[s]);
      if (a.implying_state < 0) store(a.upcoming + row, action.weight);
    }
  }
};

// The node's result under the pass's rule.
template <int N>
INLINE Quad decide(const Arguments& a, const Strategy<N>& strategy, Rows<N>& direct,
                   const real* values, int first_row, size_t cell, const Factors& factors) {
  UNROLL(action, N)
    direct.held[action] = with_below(a, values, first_row + action, direct[action]);
  Choice<N> at = {a, strategy, direct, values, first_row, cell, real(a.threshold)};
  at.template each<false>([&](auto& action) { at.mean = at.mean + action.strategy * action.value; });
  const Quad result = a.mode == PLAY   ? play(at, factors)
                      : a.mode == BEST ? best_response(at, factors)
                                       : update(at, factors);
  return strategy.lock ? where_above(Quad{}, load(strategy.lock), result, at.mean) : result;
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
  real* values = a.values + task * (a.rows + a.roots) * a.width + lane;
  for (int at = threadIdx.x * 8; at < a.rows + a.roots; at += blockDim.x * 8)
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
                    const Factors factors = Factors::of(a.factors[iteration]);
                    strategy.match(a.threshold);
                    wait_for_level(decision.level());
                    store(out, decide(a, strategy, direct, values, first_row, state, factors));
                  });
  }
  wait_for_level(a.levels - 1);
  // The other player's kernels read the other clock, so none races with this store.
  if (a.ticks && blockIdx.x == 0 && threadIdx.x == 0) a.clock[1 - a.player] = iteration + a.player;
}
