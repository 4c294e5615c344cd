// A street whose lanes would leave most of a block idle; narrow.py says how it is shared out. A
// group of a few threads takes a piece, and a warp takes a tile of like pieces through the same
// jobs. Every terminal pays by a matrix, which needs only shuffles, so no warp waits for another.

struct alignas(16) Tile {
  int first_piece, pieces, first_job, end_job;
};

struct alignas(16) Piece {
  int node_shift, row_shift, their_row_shift;  // from the like piece that the jobs were written for
  int reach, value;  // the hand-offs that it reads and writes; a value of -1 is the root's
  int children;      // at the top, the first hand-off of its actions
};

// A thread's lanes of some hand-offs, which are as slots but last from launch to launch.
struct HandOffs {
  Quad* first;
  int threads;

  INLINE Quad& operator[](int number) const { return first[size_t(number) * threads]; }
};

// A thread's part in a tile. A group with no piece of its own repeats the last, and stores nothing.
struct Group {
  const Arguments& a;
  int task, member;
  Tile tile;
  Piece piece;
  Place ours, theirs;
  Quad weight;
  bool has_tile, has_piece;

  INLINE Group(const Arguments& a)
      : a(a), task(blockIdx.x % a.tasks), member(threadIdx.x & a.group_threads - 1),
        ours(a, task, a.width, member * QUAD), theirs(a, task, a.their_width, member * QUAD) {
    const int number = blockIdx.x / a.tasks * (NARROW_THREADS / WARP) + warp_number();
    const int group = threadIdx.x % WARP / a.group_threads;
    tile = fetch(((const Tile*)a.tiles)[a.first_tile + min(number, a.tile_count - 1)]);
    piece = fetch(((const Piece*)a.pieces)[tile.first_piece + min(group, tile.pieces - 1)]);
    tile.first_job = uniform(tile.first_job), tile.end_job = uniform(tile.end_job);
    weight = range_weights(a, theirs);
    has_tile = number < a.tile_count, has_piece = group < tile.pieces;
    ours.live &= has_piece, theirs.live &= has_piece;
  }

  INLINE const Job& job(int at) const { return ((const Job*)a.jobs)[at]; }

  INLINE Job::Node node(int at) const {
    Job::Node node = fetch(job(at).node);
    node.first_row += node.kind == DECIDES ? piece.row_shift : piece.their_row_shift;
    return node;
  }

  INLINE HandOffs hand_offs(real* buffer, int first = 0) const {
    const size_t number = size_t(task) * a.hand_off_count + first;
    return {(Quad*)buffer + number * a.group_threads + member, a.group_threads};
  }

  // Starts fetching the thread's lanes of a job's rows.
  INLINE void announce(Job::Node node) const {
    const auto ask = [&](const stored* rows, int width) {
#pragma unroll 1
      for (int action = 0; action < node.actions; action++) prefetch_to_l1(rows + action * width);
    };
    if (node.kind == OPPOSES) {
      ask(theirs.in(a.opposed, a.their_rows, node.first_row), a.their_width);
      if (a.averaged >= 0) ask(theirs.in(a.average, a.their_rows, node.first_row), a.their_width);
    } else if (a.mode < AVERAGE) {
      ask(ours.in(a.played, a.rows, node.first_row), a.width);
      EACH_STATE if (a.mode == LEARN && s != IMPLYING_STATE)
        ask(ours.in(a.state + s * state_stride(a), a.rows, node.first_row), a.width);
    }
  }

  INLINE Quad pay(int payout, Quad reach) const {
    if (payout < 0) return {};
    reach = reach * weight;
    const int leader = threadIdx.x % WARP - member;
    return pay_by_matrix(a, ours, payout, [&](int first, int k) {
      return __shfl_sync(WHOLE_WARP, reach.at[k % QUAD], leader + (first + k) / QUAD);
    });
  }

  // The job's result: of the player's node its value, of the opponent's that of its terminals.
  template <class Store>
  INLINE Quad work(int at, Job::Node node, const Moment& when, Quad reach, const Store& reaches,
                   const Store& values) const {
    const auto out = fetch(job(at).out);
    const int number = a.lock_at ? job(at).line.number + piece.node_shift : 0;
    Ends<Quad> ends = {reach, reach};
    if (node.kind == OPPOSES) ends = split(a, theirs, reaches, number, node, when.averaging, reach);
    if (a.mode >= AVERAGE) return {};
    ends = {pay(out.end_payout, ends.end), pay(out.fold_payout, ends.fold)};
    if (node.kind == OPPOSES) return ends.end + ends.fold;
    return take_decision(a, ours, values, number, node, when.now, ends);
  }

  INLINE void hand_up(const Quad& value) const {
    if (piece.value < 0) ours.put(value_at(a, ours, ~0), value);
    else if (has_piece) hand_offs(a.handed_up)[piece.value] = value;
  }
};

extern "C" __global__ void __launch_bounds__(NARROW_THREADS, NARROW_BLOCKS) run_pieces(const Arguments a) {
  const Group group(a);
  const Slots slots = {(Quad*)shared_memory() + threadIdx.x};
  wait_for_previous_kernel();
  const Moment when(a, group.task);
  if (!group.has_tile) return;

  slots[0] = group.hand_offs(a.handed_down)[group.piece.reach];
  const int end_job = group.tile.end_job;
#pragma unroll 1
  for (int at = group.tile.first_job, announced = at; at < end_job; at++) {
    // Several jobs' rows at a time, as the memory serves neighbours best together.
    if (a.jobs_ahead && announced <= at + 1) {
#pragma unroll 1
      for (; announced < min(at + 1 + a.jobs_ahead, end_job); announced++) group.announce(group.node(announced));
    }
    const Job::Node node = group.node(at);
    Quad value = group.work(at, node, when, slots[node.reach_slot], slots, slots);
    if (a.mode >= AVERAGE) continue;
    if (node.plus_slot >= 0) value = slots[node.plus_slot] + value;
    if (node.slot >= 0) slots[node.slot] = value;
    else group.hand_up(value);
  }
}

// One depth of the top: the opponent's nodes on the way down, or the player's on the way up. What
// the opponent's terminals pay waits in the hand-off after those of the node's actions.
extern "C" __global__ void __launch_bounds__(NARROW_THREADS, 1) run_top(const Arguments a) {
  const Group group(a);
  const int at = group.tile.first_job, children = group.piece.children;
  const Job::Node node = group.node(at);
  wait_for_previous_kernel();
  if (group.has_tile) group.announce(node);
  const Moment when(a, group.task);
  if (!group.has_tile) return;

  const HandOffs values = group.hand_offs(a.handed_up, children);
  if (node.kind == DECIDES) UNROLL(action, node.actions) prefetch_to_l1(&values[action]);
  const Quad reach = group.hand_offs(a.handed_down)[group.piece.reach];
  const Quad value = group.work(at, node, when, reach, group.hand_offs(a.handed_down, children), values);
  if (node.kind == DECIDES) group.hand_up(value);
  else values[node.actions] = value;
}

// One depth of the opponent's nodes, on the way up. A terminal's own hand-off stays 0.
extern "C" __global__ void __launch_bounds__(NARROW_THREADS, 1) sum_top(const Arguments a) {
  const Group group(a);
  const int actions = group.node(group.tile.first_job).actions;
  wait_for_previous_kernel();
  if (!group.has_tile) return;

  const HandOffs values = group.hand_offs(a.handed_up, group.piece.children);
  Quad sum = {};
#pragma unroll 8
  for (int action = 0; action <= actions; action++) sum = sum + values[action];
  group.hand_up(sum);
}
