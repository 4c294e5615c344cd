// A block runs a list of jobs on one task. A job is one node of the street's tree: it splits the
// opponent's reach, pays the node's terminals, and takes the player's decision. Reaches and values
// pass from job to job through slots in shared memory, each thread's lanes to itself.

enum JobKind { OPPOSES, DECIDES, DEFERS };  // the last leaves the decision to `decisions`

// As in schedule.py. Each part is loaded where it is needed, and -1 is "none".
struct Job {
  struct alignas(16) Line {
    int first_step, steps, entry, reach_slot;  // without steps, the slot has the reach already
  } line;
  struct alignas(16) Node {
    int number, first_row, actions, kind;
  } node;
  struct alignas(16) Actions {
    int ending, folding, child_slots, exit;  // another action's slot is child_slots + action
  } actions;
  struct alignas(16) Result {
    int plus_slot, slot, row, fold_row;  // it goes to the slot, or else to the row: see `value_at`
  } result;
};

struct Slots {
  Quad* first;

  INLINE Quad& operator[](int slot) const { return first[slot * int(blockDim.x)]; }
};

// Where a thread's lanes of the opponent's find their reach at the street's roots.
struct Entry {
  const real* reaches;  // [roots, parent_width]; null on the first street
  uint2 lanes;          // four shorts, with -1 for padding

  INLINE Entry(const Arguments& a, const Place& p)
      : reaches(a.root_reach),
        lanes(__ldg((const uint2*)(a.parent_lane + (p.board * p.width + p.lane)))) {
    const size_t parent = p.task / a.boards * a.parent_boards + __ldg(a.parent_board + p.board);
    reaches += parent * a.roots * a.parent_width;
  }

  INLINE Quad reach(const Arguments& a, int root) {
    forget(lanes.x), forget(lanes.y);
    Quad reach = {};
    EACH_LANE {
      const short lane = (k < 2 ? lanes.x : lanes.y) >> 16 * (k & 1);
      if (lane >= 0) reach.at[k] = a.root_reach ? reaches[root * a.parent_width + lane] : 1;
    }
    return reach;
  }
};

// The opponent's reach at the end of a line, as a product of its steps.
INLINE Quad line_reach(const Arguments& a, const Place& p, Job::Line line, Quad reach) {
#pragma unroll 1
  for (int taken = 0; taken < line.steps; taken++) {
    const int4 step = __ldg(a.steps + line.first_step + taken);
    with_strategy(a, p, step.x, p.in(a.opposed, a.their_rows, step.y), step.z, [&](auto strategy) {
      strategy.match(a.threshold);
      UNROLL(action, strategy.actions()) {
        // A product and not an index, which would move the rows out of registers.
        const Quad share = strategy.probability(action);
        EACH_LANE reach.at[k] *= action == step.w ? share.at[k] : real(1);
      }
    });
  }
  return reach;
}

// How a pass adds the opponent's plan to the average.
struct Averaging {
  real fade;
  unsigned dither;

  INLINE Averaging(const Arguments& a, int iteration)
      : fade(a.averaged < 0 || a.mode == PLAN ? 0 : a.factors[iteration + a.averaged].fade),
        dither(dither_at(iteration + a.averaged)) {}
};

// At the opponent's node: split the reach between the actions, and add it to the average.
INLINE Ends<Quad> split(const Arguments& a, const Place& p, const Slots& slots, Job::Node node,
                        Job::Actions to, Averaging averaging, const Quad reach) {
  const stored* opposed = p.in(a.opposed, a.their_rows, node.first_row);
  stored* sums = p.in(a.average, a.their_rows, node.first_row);
  Ends<Quad> ends = {};
  with_strategy(a, p, node.number, opposed, node.actions, [&](auto play) {
    const bool averages = a.averaged >= 0;
    const Rows<decltype(play)::HELD, true> average(averages ? sums : opposed, a.their_width);
    play.match(a.threshold);
    UNROLL(action, play.actions()) {
      const Quad plan = play.probability(action) * reach;
      const Quad sum = average[action] * spread<Quad>(averaging.fade) + plan;
      if (averages) p.put<true>(sums + action * a.their_width, sum, averaging.dither);
      if (action == to.ending) ends.end = plan;
      else if (action == to.folding) ends.fold = plan;
      else if (to.child_slots != NO_SLOTS) slots[to.child_slots + action] = plan;
    }
  });
  return ends;
}

// At the player's node, once the jobs below have left their values in its slots.
INLINE Quad take_decision(const Arguments& a, const Place& p, const Slots& slots, Job::Node node,
                          Job::Actions from, const Iteration& now, const Ends<Quad>& paid) {
  const stored* played = p.in(a.played, a.rows, node.first_row);
  Quad result;
  with_strategy(a, p, node.number, played, node.actions, [&](auto strategy) {
    strategy.match(a.threshold);
    result = decide(a, p, strategy, node.first_row, now, [&](int action) {
      Quad value = where_above(spread<Quad>(action == from.ending), Quad{}, paid.end, paid.fold);
      if (action != from.ending && action != from.folding) value = slots[from.child_slots + action];
      return value;
    });
  });
  return result;
}

// Asks the L2 cache for the rows of a job to come.
INLINE void announce(const Arguments& a, size_t task, Job::Node node) {
  const auto ask = [&](const stored* buffer, int rows, int width) {
    const stored* first = buffer + (task * rows + node.first_row) * width;
    if (threadIdx.x % WARP == 0) prefetch_to_l2(first, node.actions * width * sizeof(stored));
  };
  if (node.kind == DECIDES && a.mode < AVERAGE) ask(a.played, a.rows, a.width);
  if (node.kind == OPPOSES) ask(a.opposed, a.their_rows, a.their_width);
  if (node.kind == OPPOSES && a.averaged >= 0) ask(a.average, a.their_rows, a.their_width);
}

extern "C" __global__ void __launch_bounds__(BOUND_THREADS, 1) run_jobs(const Arguments a) {
  // The longest lists come first, so that the launch ends evenly.
  const int task = blockIdx.x % a.tasks, list = blockIdx.x / a.tasks;
  const int first_job = uniform(__ldg(a.list_start + list));
  const int end_job = uniform(__ldg(a.list_start + list + 1));
  const int lane = threadIdx.x * QUAD, warp_lane = warp_number() * WARP * QUAD;
  const Place ours(a, task, a.width, lane), theirs(a, task, a.their_width, lane);
  const bool has_theirs = warp_lane < a.their_width, has_ours = warp_lane < a.width;
  const bool announces = warp_number() == blockDim.x / WARP - 1 && a.ahead;
  const Job* jobs = (const Job*)a.jobs;
  if (announces)
    for (int at = first_job; at < min(first_job + a.ahead, end_job); at++)
      announce(a, task, fetch(jobs[at].node));

  Sums& sums = *(Sums*)shared_memory();
  const Slots slots = {(Quad*)&sums.tile(a, blockDim.x / WARP) + threadIdx.x};
  if (threadIdx.x < sizeof(Sums) / sizeof(real) / 4) ((Quad*)&sums)[threadIdx.x] = Quad{};
  Board board(a, ours);
  Entry entry(a, theirs);
  const ShortQuad hand = *(const ShortQuad*)(a.hand + theirs.board * a.their_width + theirs.lane);
  const real* range = a.weights + size_t(task / a.boards) * a.their_hands;
  Quad weight = {};
  EACH_LANE if (theirs.live && hand.at[k] >= 0) weight.at[k] = range[hand.at[k]];
  __syncthreads();
  wait_for_previous_kernel();
  const int iteration = a.clock[a.player];
  const Iteration now(a, iteration);
  const Averaging averaging(a, iteration);
  // The other player's kernels read the other clock, so none races with this store.
  if (a.ticks && blockIdx.x == 0 && threadIdx.x == 0) a.clock[1 - a.player] = iteration + a.player;

#pragma unroll 1
  for (int at = first_job; at < end_job; at++) {
    const Job& job = jobs[at];
    const Job::Node node = fetch(job.node);
    const Job::Actions actions = fetch(job.actions);
    if (announces && at + a.ahead < end_job) announce(a, task, fetch(jobs[at + a.ahead].node));

    Ends<Quad> ends = {};
    if (has_theirs) {
      const Job::Line line = fetch(job.line);
      if (line.steps >= 0) slots[0] = line_reach(a, theirs, line, entry.reach(a, line.entry));
      ends.end = ends.fold = slots[line.reach_slot];
      if (node.kind == OPPOSES) ends = split(a, theirs, slots, node, actions, averaging, ends.end);
      if (actions.exit >= 0) theirs.put(theirs.in(a.exit_reach, a.exits, actions.exit), ends.end);
    }
    if (a.mode >= AVERAGE) continue;

    const bool folds = actions.folding >= 0;
    const Ends<Quad> reach = {ends.end * weight, ends.fold * weight};
    ends = {};
    if (folds || (a.ranks && actions.ending >= 0)) {
      const Stakes stakes = fetch(((const Stakes*)a.stakes)[at]);
      ends = pay(a, sums, board, stakes, reach, node.kind == OPPOSES, folds, has_ours);
    }
    if (!has_ours) continue;

    const Job::Result result = fetch(job.result);
    Quad value = ends.end;
    if (node.kind == OPPOSES) value = value + ends.fold;
    else if (node.kind == DECIDES) value = take_decision(a, ours, slots, node, actions, now, ends);
    else if (folds) ours.put(value_at(a, ours, result.fold_row), ends.fold);
    if (result.plus_slot >= 0) value = slots[result.plus_slot] + value;
    if (result.slot >= 0) slots[result.slot] = value;
    else ours.put(value_at(a, ours, result.row), value);
  }
}
