// A block takes a run of jobs on one task. A job is one node of the street's tree: it splits the
// opponent's reach, pays the node's terminals, and takes the player's decision. Reaches and values
// pass from job to job through slots in shared memory, each thread's lanes to itself.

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

// Asks the L2 cache for the rows of a job to come.
INLINE void announce(const Arguments& a, unsigned task, Job::Node node) {
  const auto ask = [&](const stored* buffer, unsigned rows, unsigned width) {
    const stored* first = buffer + size_t(task) * (rows * width) + node.first_row * width;
    if (threadIdx.x % WARP == 0) prefetch_to_l2(first, node.actions * width * sizeof(stored));
  };
  if (node.kind == DECIDES && a.mode < AVERAGE) ask(a.played, a.rows, a.width);
  if (node.kind == OPPOSES) ask(a.opposed, a.their_rows, a.their_width);
  if (node.kind == OPPOSES && a.averaged >= 0) ask(a.average, a.their_rows, a.their_width);
}

extern "C" __global__ void __launch_bounds__(BOUND_THREADS, 1) run_jobs(const Arguments a) {
  // The longest runs of jobs come first, so that the launch ends evenly.
  const int task = blockIdx.x % a.tasks, run = blockIdx.x / a.tasks;
  const int first_job = uniform(__ldg(a.run_start + run));
  const int end_job = uniform(__ldg(a.run_start + run + 1));
  const int lane = threadIdx.x * QUAD;
  const Place ours(a, task, a.width, lane), theirs(a, task, a.their_width, lane);
  const bool has_theirs = warp_number() * WARP * QUAD < a.their_width;
  const bool announces = warp_number() == blockDim.x / WARP - 1;
  const Job* jobs = (const Job*)a.jobs;
  Job::Node next = fetch(jobs[first_job].node);
  if (announces) announce(a, task, next);

  Sums sums(a, ours);
  const Slots slots = {(Quad*)((real*)shared_memory() + a.sums_size) + threadIdx.x};
  Entry entry(a, theirs);
  const Quad weight = range_weights(a, theirs);
  __syncthreads();
  wait_for_previous_kernel();
  const Moment when(a, task);

#pragma unroll 1
  for (int at = first_job; at < end_job; at++) {
    const Job& job = jobs[at];
    const Job::Node node = next;
    next = fetch(jobs[at + 1].node);
    if (announces && at + 1 < end_job) announce(a, task, next);

    Ends<Quad> ends = {};
    if (has_theirs) {
      if (node.starts) {
        const Job::Line line = fetch(job.line);
        slots[0] = line_reach(a, theirs, line, entry.reach(a, line.entry));
      }
      ends.end = ends.fold = slots[node.reach_slot];
      if (node.kind == OPPOSES) ends = split(a, theirs, slots, job.line.number, node, when.averaging, ends.end);
      const int exit = a.ranks ? -1 : __ldg(&job.out.exit);
      if (exit >= 0) theirs.put(theirs.in(a.exit_reach, a.exits, exit), ends.end);
    }
    if (a.mode >= AVERAGE) continue;

    const bool folds = node.folding >= 0;
    const Ends<Quad> reach = {ends.end * weight, ends.fold * weight};
    ends = {};
    if (folds || (a.ranks && node.ending >= 0))
      ends = pay(a, sums, fetch(((const Stakes*)a.stakes)[at]), reach, node.kind == OPPOSES, folds);
    if (MATRICES) {
      const auto out = fetch(job.out);
      if (out.end_payout >= 0) ends.end = ends.end + pay_across(a, ours, sums, out.end_payout, reach.end);
      if (out.fold_payout >= 0) ends.fold = ends.fold + pay_across(a, ours, sums, out.fold_payout, reach.fold);
    }
    if (!sums.has_hands) continue;

    Quad value = ends.end;
    if (node.kind == OPPOSES) value = value + ends.fold;
    else if (node.kind == DECIDES) value = take_decision(a, ours, slots, job.line.number, node, when.now, ends);
    else if (folds) ours.put(value_at(a, ours, __ldg(&job.out.fold_row)), ends.fold);
    if (node.plus_slot >= 0) value = slots[node.plus_slot] + value;
    if (node.slot >= 0) slots[node.slot] = value;
    else ours.put(value_at(a, ours, __ldg(&job.out.row)), value);
  }
}
