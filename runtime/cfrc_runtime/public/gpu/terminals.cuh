// The opponent's side of a pass: reach, the average, and the values of showdowns and folds.
//
// A job is one decision's ways to end the street: one ending, and perhaps a fold. It finds
// the opponent's reach as a product along the line, so blocks do not wait for one another.
//
// Lanes are sorted by strength, so what a hand beats is a prefix sum of the opponent's reach, less
// the same over the hands that hold either of its blockers. Each such list lies within a warp,
// eight members a thread. Prefix sums are stored less half their total, so that wins minus losses
// is just the sum at "weaker" plus the sum at "not stronger".

// Python gives MEMBERS, MOST_WARPS, BLOCKERS, and two that depend on the game and the device:
// KEPT_STEPS reaches along the line wait for the next job, and unless SPLITS_POTS, a showdown pays
// more than a stake for a win and its negative for a loss.

// A job's payoffs. The last two are a showdown's: for any meeting, and on top of that for a tie.
struct alignas(16) Stakes {
  real stake, fold, flat, tie;
};

struct alignas(16) Job {
  int first_step, steps, shared_steps, entry;  // the job before took the first `shared_steps` too
  int node, first_row, actions, exit;          // actions is 0 unless the node is the opponent's
  int ending, folding, end_row, fold_row;      // two actions, and -> values; each -1 if none
};

// Where a hand finds its sums.
struct Lookup {
  uint4 words;
  __device__ int place(int k) const {  // -> prefix: three pairs of (weaker, not stronger)
    return (k < 2 ? words.x : k < 4 ? words.y : words.z) >> 16 * (k & 1) & 0xffff;
  }
  __device__ int same() const { return words.w & 0xffff; }  // -> reach
  __device__ int blocker(int k) const { return words.w >> (16 + 8 * k) & 0xff; }
  __device__ bool is_padding() const { return blocker(0) == blocker(1); }
};

// The list that a thread works on.
struct List {
  unsigned short word;
  __device__ int first_lane() const { return word & 31; }
  __device__ int last_lane() const { return word >> 5 & 31; }
  __device__ int blocker() const { return word >> 10; }  // BLOCKERS for a thread without a list
};

// For the reach of the ending, and for that of the fold.
struct alignas(2 * sizeof(real)) Pair {
  real end, fold;
};

// Item k of thread t is at k * threads + t, which keeps stores free of bank conflicts.
// The size is mirrored by `tables.shared_items`.
struct Shared {
  Quad* line;     // [KEPT_STEPS, threads] the reach after 0, 1, ... steps
  Pair* partial;  // [MOST_WARPS] each warp's totals
  Pair* reach;    // [QUAD * threads] weighted
  real* folded;   // [BLOCKERS] each list's total
  real* prefix;   // [(QUAD + MEMBERS) * threads] over all lanes, then the lists; if `ranks`

  INLINE Shared() {
    line = (Quad*)shared_memory();
    partial = (Pair*)(line + KEPT_STEPS * blockDim.x);
    reach = partial + MOST_WARPS;
    folded = (real*)(reach + QUAD * blockDim.x);
    prefix = folded + BLOCKERS;
  }
};

struct Place {
  int task, board, lane;
  size_t rows;  // -> the opponent's state
};

// The opponent's reach at the job's node. `known` steps, or -1, are in `s.line` already.
INLINE Quad line_reach(const Arguments& a, const Shared& s, const Place& p, const Job& job,
                       int known) {
  Quad reach, *kept = s.line + threadIdx.x;
  if (known >= 0) {
    reach = kept[known * blockDim.x];
  } else {
    const ShortQuad parent = *(const ShortQuad*)(a.parent_lane + p.board * a.their_width + p.lane);
    EACH_LANE reach.at[k] = parent.at[k] >= 0;
    if (a.root_reach) {
      const size_t above = p.task / a.boards * a.parent_boards + __ldg(a.parent_board + p.board);
      const real* entry = a.root_reach + (above * a.roots + job.entry) * a.parent_width;
      EACH_LANE if (parent.at[k] >= 0) reach.at[k] = entry[parent.at[k]];
    }
    kept[known = 0] = reach;
  }
  for (int taken = known; taken < job.steps; taken++) {
    const int4 step = __ldg(a.steps + job.first_step + taken);
    const real* rows = a.opposed + p.rows + step.y * a.their_width;
    with_strategy(a, p.board, step.x, p.lane, rows, a.their_width, step.z, [&](auto strategy) {
      strategy.match(a.threshold);
      UNROLL(action, strategy.actions()) {
        // A product and not an index, which would move the rows out of registers.
        const Quad share = strategy.probability(action);
        EACH_LANE reach.at[k] *= action == step.w ? share.at[k] : real(1);
      }
    });
    if (taken + 1 < KEPT_STEPS) kept[(taken + 1) * blockDim.x] = reach;
  }
  return reach;
}

// At the opponent's node: split the reach between the actions, and add it to the average.
INLINE void split(const Arguments& a, const Place& p, const Job& job, real fade, const Quad reach,
                  Quad& end, Quad& fold) {
  const size_t rows = p.rows + job.first_row * a.their_width;
  const real* opposed = a.opposed + rows;
  with_strategy(
      a, p.board, job.node, p.lane, opposed, a.their_width, job.actions, [&](auto strategy) {
        const bool averages = a.averaged >= 0;
        const auto average = averages ? strategy.rows_at(a.average + rows) : strategy.rows;
        strategy.match(a.threshold);
        UNROLL(action, strategy.actions()) {
          const Quad plan = strategy.probability(action) * reach;
          const Quad sum = average[action] * spread<Quad>(fade) + plan;
          if (action == job.ending) end = plan;
          if (action == job.folding) fold = plan;
          if (averages) store_once((Quad*)(a.average + rows + action * a.their_width), sum);
        }
      });
}

// An inclusive scan over runs of up to LANES lanes that start at `first_lane`.
template <int LANES>
INLINE Pair scan(Pair sums, int first_lane) {
#pragma unroll
  for (int distance = 1; distance < LANES; distance *= 2) {
    const real end = __shfl_up_sync(WHOLE_WARP, sums.end, distance);
    const real fold = __shfl_up_sync(WHOLE_WARP, sums.fold, distance);
    if (int(threadIdx.x % WARP) - distance >= first_lane) sums = {sums.end + end, sums.fold + fold};
  }
  return sums;
}

// Shares a thread's weighted reach, and returns the sum of `end` over its warp's earlier lanes.
INLINE real share_reach(const Shared& s, const Quad& end, const Quad& fold) {
  Pair own = {};
  EACH_LANE {
    s.reach[k * blockDim.x + threadIdx.x] = {end.at[k], fold.at[k]};
    own = {own.end + end.at[k], own.fold + fold.at[k]};
  }
  const Pair through = scan<WARP>(own, 0);
  if (threadIdx.x % WARP == WARP - 1) s.partial[threadIdx.x / WARP] = through;
  return through.end - own.end;
}

// Stores the prefix sums over all lanes, and returns the fold's total reach.
INLINE real sum_lanes(const Shared& s, const Quad& end, real before, bool ranks) {
  const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
  Pair part = lane % MOST_WARPS < blockDim.x / WARP ? s.partial[lane % MOST_WARPS] : Pair{};
  // Half the warp adds up what comes before it, less half of all; the other half, the folds.
  real sum = lane < MOST_WARPS ? part.end * real(lane < warp ? 0.5 : -0.5) : part.fold;
#pragma unroll
  for (int distance = 1; distance < MOST_WARPS; distance *= 2)
    sum += __shfl_xor_sync(WHOLE_WARP, sum, distance);
  const real other = __shfl_xor_sync(WHOLE_WARP, sum, MOST_WARPS);
  before += lane < MOST_WARPS ? sum : other;
  if (ranks) EACH_LANE {
    s.prefix[k * blockDim.x + threadIdx.x] = before;
    before += end.at[k];
  }
  return lane < MOST_WARPS ? other : sum;
}

// Stores the prefix sums over the blockers' lists.
INLINE void sum_lists(const Shared& s, uint4 members, List list, bool ranks) {
  const unsigned words[] = {members.x, members.y, members.z, members.w};
  real earlier[MEMBERS];
  Pair own = {};
  UNROLL(k, MEMBERS) {
    const Pair reach = s.reach[words[k / 2] >> 16 * (k & 1) & 0xffff];
    earlier[k] = own.end;
    own = {own.end + reach.end, own.fold + reach.fold};
  }
  const Pair through = scan<8>(own, list.first_lane());
  const real total = __shfl_sync(WHOLE_WARP, through.end, list.last_lane());
  const real before = (through.end - own.end) - total / 2;
  UNROLL(k, MEMBERS)
    if (ranks) s.prefix[(QUAD + k) * blockDim.x + threadIdx.x] = before + earlier[k];
  if (threadIdx.x % WARP == list.last_lane() && list.blocker() < BLOCKERS)
    s.folded[list.blocker()] = through.fold;
}

// With a `sign` of 1, the hand's wins less its losses; with -1, its ties.
INLINE real showdown_sum(const Shared& s, Lookup hand, real sign) {
  const auto sum = [&](int pair) {
    return sign * s.prefix[hand.place(2 * pair)] + s.prefix[hand.place(2 * pair + 1)];
  };
  return sum(0) - sum(1) - sum(2);
}

// Stores a job's values. `all_folds` is each hand's fold reach with blocked hands still in it, and
// `same` the ending's reach of the opponent's hand that is the same.
INLINE void pay(const Arguments& a, const Shared& s, const Place& p, const Stakes& stakes,
                const Job& job, const Lookup (&hands)[QUAD], const Quad& all_folds,
                const Quad& same) {
  const real stake = __ldg(&stakes.stake);
  const real fold_payoff = !SPLITS_POTS && job.actions ? 1 : __ldg(&stakes.fold);
  Quad end = {}, fold;
  EACH_LANE {
    const Lookup hand = hands[k];
    const real unblocked = all_folds.at[k] - s.folded[hand.blocker(0)] - s.folded[hand.blocker(1)];
    fold.at[k] = (hand.is_padding() ? 0 : fold_payoff) * unblocked;
    if (!SPLITS_POTS && a.ranks && !hand.is_padding()) {
      const real ties = showdown_sum(s, hand, -1) + same.at[k];
      end.at[k] = stakes.tie * ties + (job.actions ? 0 : stakes.flat * unblocked);
    }
  }
  if (a.ranks) EACH_LANE {
    const real margin = (hands[k].is_padding() ? 0 : stake) * showdown_sum(s, hands[k], 1);
    end.at[k] = SPLITS_POTS ? margin : end.at[k] + margin;
  }
  if (job.exit >= 0) {
    const real* below = a.exit_value + (size_t(p.task) * a.exits + job.exit) * a.width;
    const ShortQuad twin = *(const ShortQuad*)(a.twin + p.board * a.width + p.lane);
    EACH_LANE end.at[k] = below[twin.at[k]];
  }
  real* values = a.values + size_t(p.task) * (a.rows + a.roots) * a.width + p.lane;
  if (job.fold_row >= 0) store(values + job.fold_row * a.width, fold);
  else EACH_LANE end.at[k] += fold.at[k];
  store(values + job.end_row * a.width, end);
}

// Bounds the registers so that three blocks of a full range fit on a multiprocessor in float32.
constexpr int MOST_THREADS = MOST_WARPS * WARP, LEAST_BLOCKS = sizeof(real) == 4 ? 2 : 1;

extern "C" __global__ void __launch_bounds__(MOST_THREADS, LEAST_BLOCKS)
    terminals(const Arguments a) {
  // The blocks of a task are adjacent, so that they find its rows in L2.
  const int parts = (a.job_count + a.jobs_per_block - 1) / a.jobs_per_block;
  const int task = blockIdx.x / parts, lane = threadIdx.x * QUAD;
  const int first_job = blockIdx.x % parts * a.jobs_per_block;
  const int end_job = min(first_job + a.jobs_per_block, a.job_count);
  const Place p = {task, task % a.boards, lane, size_t(task) * a.their_rows * a.their_width + lane};
  const bool has_theirs = lane < a.their_width, has_ours = lane < a.width;
  const Shared s;
  const Job* jobs = (const Job*)a.jobs;

  Quad weight = {};
  if (has_theirs) {
    const ShortQuad hand = *(const ShortQuad*)(a.hand + p.board * a.their_width + lane);
    const real* range = a.weights + size_t(task / a.boards) * a.their_hands;
    EACH_LANE if (hand.at[k] >= 0) weight.at[k] = range[hand.at[k]];
    prefetch_to_l1(a.parent_lane + p.board * a.their_width + lane);
    prefetch_to_l1(a.steps + jobs[first_job].first_step);
  }
  const uint4* members = a.members + p.board * blockDim.x + threadIdx.x;
  const uint4* lookups = a.lookups + p.board * a.width + threadIdx.x;
  const List list = {(unsigned short)a.lists[p.board * blockDim.x + threadIdx.x]};
  if (a.jobs_per_block == 1 && !a.descends) {  // a small launch, bound by latency
    prefetch_to_l1(members);
    if (has_ours) EACH_LANE prefetch_to_l1(lookups + k * (a.width / QUAD));
  }
  wait_for_previous_kernel();
  const real fade =
      a.averaged < 0 || a.mode == PLAN ? 0 : a.factors[a.clock[a.player] + a.averaged].fade;

  for (int at = first_job; at < end_job; at++) {
    const Job& job = jobs[at];
    Quad end = {}, fold = {};
    if (has_theirs) {
      const int known = at > first_job ? min(job.shared_steps, KEPT_STEPS - 1) : -1;
      end = fold = line_reach(a, s, p, job, known);
      if (job.actions) split(a, p, job, fade, end, end, fold);
    }
    if (a.descends) {
      const size_t exit = size_t(task) * a.exits + job.exit;
      if (has_theirs && job.exit >= 0) store(a.exit_reach + exit * a.their_width + lane, end);
      continue;
    }

    const uint4 own_members = __ldg(members);
    Lookup hands[QUAD] = {};
    if (has_ours) EACH_LANE hands[k].words = __ldg(lookups + k * (a.width / QUAD));
    const Stakes& stakes = ((const Stakes*)a.stakes)[at];
    // The opponent's two actions feed one row, so what they pay for any meeting is one sum.
    if (!SPLITS_POTS && job.actions)
      fold = fold * spread<Quad>(stakes.fold) + end * spread<Quad>(stakes.flat);
    end = end * weight, fold = fold * weight;
    const real before = share_reach(s, end, fold);
    __syncthreads();
    const real all_folds = sum_lanes(s, end, before, a.ranks);
    sum_lists(s, own_members, list, a.ranks);
    // The same hand holds both of a hand's blockers, so the lists take it away twice.
    if (has_ours) EACH_LANE fold.at[k] = all_folds + s.reach[hands[k].same()].fold;
    if (has_ours && !SPLITS_POTS) EACH_LANE end.at[k] = s.reach[hands[k].same()].end;
    __syncthreads();
    if (has_ours) pay(a, s, p, stakes, job, hands, fold, end);
  }
}
