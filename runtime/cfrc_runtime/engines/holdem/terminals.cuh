// The opponent's side of a pass: reach, the average, and the values of showdowns and folds.
//
// A job is one decision's ways to end the betting: a check or call, and perhaps a fold. It finds
// the opponent's reach as a product along the line, so jobs do not wait for one another.
//
// Lanes are sorted by strength, so what a hand beats is a prefix sum of the opponent's reach, less
// the same over the hands that hold either of its cards. Those 52 lists lie end to end, eight
// members a thread, and one scan serves them all, as only differences within a list are used.

constexpr int MEMBERS = 8, DECK = 52, MOST_WARPS = 12;

struct Job {
  int first_step, end_step, entry, exit;  // exit is -1 unless a card follows
  int node, first_row, actions, ending;   // actions is 0 unless the node is the opponent's
  int folding, end_row, fold_row, unused; // ending and folding are actions; rows -> values, or -1
};

// Where a hand finds its sums.
struct Lookup {
  uint4 words;
  __device__ int place(int k) const {  // -> prefix: three pairs of (weaker, not stronger)
    return (k < 2 ? words.x : k < 4 ? words.y : words.z) >> 16 * (k & 1) & 0xffff;
  }
  __device__ int same() const { return words.w & 0xffff; }  // -> reach
  __device__ int card(int k) const { return words.w >> (16 + 8 * k) & 0xff; }
  __device__ bool is_padding() const { return card(0) == card(1); }
};

// The reach of the check or call, and of the fold.
struct alignas(2 * sizeof(real)) Pair {
  real end, fold;
};

// Item k of thread t is at k * threads + t, which keeps stores free of bank conflicts.
// The size is mirrored by `gpu_tables.shared_bytes`.
struct Shared {
  Pair* reach;     // [QUAD * threads]
  Pair* edge;      // [DECK + 2] the sum before each card's list
  Quad* partial;   // [MOST_WARPS] each warp's totals
  real* prefix;    // [(QUAD + MEMBERS) * threads] over all lanes, then over the lists

  __device__ __forceinline__ Shared() {
    partial = (Quad*)shared_memory();
    edge = (Pair*)(partial + MOST_WARPS);
    reach = edge + DECK + 2;
    prefix = (real*)(reach + QUAD * blockDim.x);
  }
};

struct Place {
  size_t task;
  int instance, board, lane;
};

__device__ __forceinline__ void opposing_reach(const Arguments& a, const Place& p, const Job& job,
                                               ShortQuad parent, Quad& end, Quad& fold) {
  const size_t rows = p.task * a.their_rows * a.their_width + p.lane;
  const bool averages = a.averaged >= 0 && job.actions;
  real* average = a.average + rows + job.first_row * a.their_width;
  for (int action = 0; action < job.actions; action++) {
    prefetch_to_l1(a.opposed + rows + (job.first_row + action) * a.their_width);
    if (averages) prefetch_to_l1(average + action * a.their_width);
  }

  Quad reach;
  EACH_LANE reach.at[k] = parent.at[k] >= 0;
  if (a.entry_reach) {
    const size_t above = size_t(p.instance) * a.parent_boards + __ldg(a.parent_board + p.board);
    const real* entry = a.entry_reach + (above * a.entries + job.entry) * a.parent_width;
    EACH_LANE if (parent.at[k] >= 0) reach.at[k] = entry[parent.at[k]];
  }
  for (int at = job.first_step; at < job.end_step; at++) {
    const int4 step = __ldg(a.steps + at);
    const real* opposed = a.opposed + rows + step.y * a.their_width;
    with_strategy(a, p.board, step.x, p.lane, opposed, a.their_width, step.z, [&](auto strategy) {
      const Quad share = strategy.probability(step.w);
      EACH_LANE reach.at[k] *= share.at[k];
    });
  }
  end = fold = reach;
  if (!job.actions) return;

  const real fade = averages ? a.factors[a.clock[a.player] + a.averaged].fade : 0;
  const real* opposed = a.opposed + rows + job.first_row * a.their_width;
  with_strategy(a, p.board, job.node, p.lane, opposed, a.their_width, job.actions, [&](auto strategy) {
#pragma unroll
    for (int action = 0; action < strategy.count; action++) {
      Quad plan = strategy.probability(action);
      EACH_LANE plan.at[k] *= reach.at[k];
      if (action == job.ending) end = plan;
      if (action == job.folding) fold = plan;
      if (!averages) continue;
      Quad sum = load(average + action * a.their_width);
      EACH_LANE sum.at[k] = sum.at[k] * fade + plan.at[k];
      store(average + action * a.their_width, sum);
    }
  });
}

// Inclusive, over the first `lanes` lanes of a warp, for three sums at once.
template <int LANES>
__device__ __forceinline__ void scan(Quad& sums) {
#pragma unroll
  for (int distance = 1; distance < LANES; distance *= 2) {
#pragma unroll
    for (int k = 0; k < 3; k++) {
      const real earlier = __shfl_up_sync(WHOLE_WARP, sums.at[k], distance);
      if (threadIdx.x % WARP >= distance) sums.at[k] += earlier;
    }
  }
}

// Fills the prefix sums from the weighted reach in `s.reach`; returns the total of each reach.
__device__ __forceinline__ Pair sum_reach(const Shared& s, const Quad& end, uint4 members, int card) {
  const int thread = threadIdx.x, threads = blockDim.x, lane = thread % WARP, warp = thread / WARP;
  const unsigned words[] = {members.x, members.y, members.z, members.w};
  real in_lanes[QUAD], in_list[MEMBERS];
  Quad own = {};  // lanes' end, the list's end, the list's fold
  EACH_LANE {
    in_lanes[k] = own.at[0];
    own.at[0] += end.at[k];
  }
#pragma unroll
  for (int k = 0; k < MEMBERS; k++) {
    const Pair reach = s.reach[words[k / 2] >> 16 * (k & 1) & 0xffff];
    in_list[k] = own.at[1];
    own.at[1] += reach.end;
    own.at[2] += reach.fold;
  }
  Quad before = own;
  scan<WARP>(before);
  if (lane == WARP - 1) s.partial[warp] = before;
  __syncthreads();

  Quad warps = lane < threads / WARP ? s.partial[lane] : Quad{};
  scan<16>(warps);
#pragma unroll
  for (int k = 0; k < 3; k++) {
    const real earlier = __shfl_sync(WHOLE_WARP, warps.at[k], max(warp - 1, 0));
    before.at[k] = (warp ? earlier : real(0)) + (before.at[k] - own.at[k]);
  }
  EACH_LANE s.prefix[k * threads + thread] = before.at[0] + in_lanes[k];
#pragma unroll
  for (int k = 0; k < MEMBERS; k++) s.prefix[(QUAD + k) * threads + thread] = before.at[1] + in_list[k];
  if (card >= 0) s.edge[card] = {before.at[1], before.at[2]};
  // Each hand is in two lists.
  return {__shfl_sync(WHOLE_WARP, warps.at[0], 15), __shfl_sync(WHOLE_WARP, warps.at[2], 15) / 2};
}

// For one hand: its wins less its losses at the showdown, and the reach that it does not block.
__device__ __forceinline__ Pair look_up(const Shared& s, Lookup hand, Pair total, real same) {
  Pair sums = {s.prefix[hand.place(0)] + s.prefix[hand.place(1)] - total.end, total.fold + same};
#pragma unroll
  for (int k = 0; k < 2; k++) {
    const Pair first = s.edge[hand.card(k)], next = s.edge[hand.card(k) + 1];
    sums.end -= (s.prefix[hand.place(2 * k + 2)] - first.end) -
                (next.end - s.prefix[hand.place(2 * k + 3)]);
    sums.fold -= next.fold - first.fold;
  }
  return hand.is_padding() ? Pair{} : sums;
}

extern "C" __global__ void __launch_bounds__(MOST_WARPS * WARP, 2) terminals(const Arguments a) {
  // The blocks of a task are adjacent, so that they find its rows in L2.
  const int parts = (a.job_count + a.jobs_per_block - 1) / a.jobs_per_block;
  const int task = blockIdx.x / parts, first_job = blockIdx.x % parts * a.jobs_per_block;
  const Place p = {size_t(task), task / a.boards, task % a.boards, int(threadIdx.x) * QUAD};
  const bool has_theirs = p.lane < a.their_width, has_ours = p.lane < a.width;
  const Shared s;

  ShortQuad parent = {}, hand = {{-1, -1, -1, -1}};
  if (has_theirs) {
    parent = *(const ShortQuad*)(a.parent_lane + p.board * a.their_width + p.lane);
    hand = *(const ShortQuad*)(a.hand + p.board * a.their_width + p.lane);
  }
  const uint4 members = __ldg(a.members + p.board * blockDim.x + threadIdx.x);
  const int card = a.card_started[p.board * blockDim.x + threadIdx.x];
  Lookup lookups[QUAD] = {};
  if (has_ours) EACH_LANE lookups[k].words = __ldg(a.lookups + p.board * a.width + p.lane + k);
  const real* range = a.weights + size_t(p.instance) * a.their_hands;
  Quad weight;
  EACH_LANE weight.at[k] = hand.at[k] >= 0 ? range[hand.at[k]] : real(0);
  const Job* jobs = (const Job*)a.jobs;
  prefetch_to_l1(jobs + first_job);
  prefetch_to_l1(a.steps + jobs[first_job].first_step);
  wait_for_previous_kernel();

  for (int at = first_job; at < min(first_job + a.jobs_per_block, a.job_count); at++) {
    const Job job = jobs[at];
    Quad end = {}, fold = {};
    if (has_theirs) opposing_reach(a, p, job, parent, end, fold);
    if (a.descends) {
      if (has_theirs && job.exit >= 0)
        store(a.exit_reach + (p.task * a.exits + job.exit) * a.their_width + p.lane, end);
      continue;
    }

    EACH_LANE {
      end.at[k] *= weight.at[k];
      s.reach[k * blockDim.x + threadIdx.x] = {end.at[k], fold.at[k] * weight.at[k]};
    }
    __syncthreads();
    // The same combo holds both of a hand's cards, so the lists take it away twice.
    Quad same;
    EACH_LANE same.at[k] = s.reach[lookups[k].same()].fold;
    const Pair total = sum_reach(s, end, members, card);
    __syncthreads();
    if (!has_ours) continue;

    const real stake = __ldg(a.stakes + 2 * at), fold_payoff = __ldg(a.stakes + 2 * at + 1);
    EACH_LANE {
      const Pair sums = look_up(s, lookups[k], total, same.at[k]);
      end.at[k] = stake * sums.end;
      fold.at[k] = fold_payoff * sums.fold;
    }
    if (job.exit >= 0) {
      const ShortQuad twin = *(const ShortQuad*)(a.twin + p.board * a.width + p.lane);
      EACH_LANE end.at[k] = a.exit_value[(p.task * a.exits + job.exit) * a.width + twin.at[k]];
    }
    real* values = a.values + p.task * (a.rows + a.entries) * a.width + p.lane;
    if (job.fold_row >= 0) store(values + job.fold_row * a.width, fold);
    else EACH_LANE end.at[k] += fold.at[k];
    store(values + job.end_row * a.width, end);
  }
}
