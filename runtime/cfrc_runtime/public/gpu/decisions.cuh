// The decisions that the jobs deferred: sum the actions' values up the tree, and apply the rule.

struct alignas(16) Decision {
  int node, first_row, actions_and_level, row;  // its result goes to `row`: see `value_at`

  INLINE int actions() const { return actions_and_level & 0xffff; }  // 0 at a root that only sums
  INLINE int level() const { return actions_and_level >> 16; }       // it needs the levels before
};

// A row's own value, plus those of what follows it: the player's next decisions, and exits.
INLINE Quad with_below(const Arguments& a, const Place& p, int row, Quad value) {
  const auto below = [&](int at) {
    const int from = __ldg(a.below + at);
    return load(from < 0 ? p.in(a.exit_value, a.exits, ~from) : value_at(a, p, from));
  };
  const int* start = a.below_start + a.roots + row;
  const int end = __ldg(start + 1);
#pragma unroll 1
  for (int at = __ldg(start); at < end; at += 2) {
    const Quad first = below(at), second = at + 1 < end ? below(at + 1) : Quad{};
    value = value + first + second;
  }
  return value;
}

// A block takes 128 lanes of a task, and its warps take the decisions in turn, deepest first.
// A warp loads a decision's own rows before it waits for the levels below.
extern "C" __global__ void __launch_bounds__(512, 1) decisions(const Arguments a) {
  const int slices = (a.width + WARP * QUAD - 1) / (WARP * QUAD), warps = blockDim.x / WARP;
  const int lane = (blockIdx.x % slices * WARP + threadIdx.x % WARP) * QUAD;
  const Place p(a, blockIdx.x / slices, a.width, lane);
  const Decision* nodes = (const Decision*)a.nodes;
  for (int at = threadIdx.x * 8; at < a.rows + a.roots; at += blockDim.x * 8)
    prefetch_to_l1(a.below + __ldg(a.below_start + at));
  int at = warp_number(), level = 0;
  Decision next = fetch(nodes[min(at, a.node_count)]);
  wait_for_previous_kernel();

  const Iteration now(table_of(a, p.task), a.clock[a.player]);
  const auto wait_for_level = [&](int wanted) {
    for (; level < wanted; level++) meet_block();
  };
  for (; at < a.node_count; at += warps) {
    const Decision decision = next;
    next = fetch(nodes[min(at + warps, a.node_count)]);
    const int first_row = decision.first_row, actions = decision.actions();
    real* out = value_at(a, p, decision.row);
    if (!actions) {
      wait_for_level(decision.level());
      p.put(out, with_below(a, p, decision.row, load(out)));
      continue;
    }
    const stored* played = p.in(a.played, a.rows, first_row);
    with_strategy(a, p, decision.node, played, actions, [&](auto strategy) {
      const Rows<decltype(strategy)::HELD, true, real> direct(p.in(a.direct, a.rows, first_row), a.width);
      strategy.match(a.threshold);
      wait_for_level(decision.level());
      p.put(out, decide(a, p, strategy, first_row, now, [&](int action) {
              return with_below(a, p, first_row + action, direct[action]);
            }));
    });
  }
  wait_for_level(a.levels - 1);
}
