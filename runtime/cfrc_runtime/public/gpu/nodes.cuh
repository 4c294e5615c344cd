// A job is the work at one node. This file has what it does at either player's, in any kernel.

enum JobKind { OPPOSES, DECIDES, DEFERS };  // the last leaves the decision to `decisions`

// As in schedule.py, where -1 is "none". Each part is loaded where it is needed.
struct Job {
  struct alignas(16) Node {
    int first_row;
    short actions, ending, folding;
    signed char kind, starts;             // whether the reach must be worked out, into slot 0
    signed char reach_slot, child_slots;  // an action that goes on has slot child_slots + action
    signed char plus_slot, slot;          // the result is added to the first, and stored in the second
  } node;
  struct alignas(16) Line {
    int first_step, steps, entry, number;  // from a root to the node with this number
  } line;
  struct alignas(16) {
    int exit, row, fold_row;  // without a slot, the result goes to the row: see `value_at`
    short end_payout, fold_payout;  // of the terminals that pay by a matrix
  } out;
};

struct Slots {
  Quad* first;

  INLINE Quad& operator[](int slot) const { return first[slot * int(blockDim.x)]; }
};

// Something of the action that ends the street, and of the fold beside it.
template <class T>
struct alignas(T) alignas(2 * sizeof(real)) Ends {
  T end, fold;
};

// How a pass adds the opponent's plan to the average.
struct Averaging {
  real fade;
  unsigned dither;

  INLINE Averaging(const Arguments& a, const TableRow* table, int iteration)
      : fade(a.averaged < 0 || a.mode == PLAN ? 0 : table[iteration + a.averaged].fade),
        dither(dither_at(iteration + a.averaged)) {}
};

// The iteration of a pass. It may be read once the kernel before has ended.
struct Moment {
  int iteration;
  Iteration now;
  Averaging averaging;

  INLINE Moment(const Arguments& a, int task)
      : iteration(a.clock[a.player]), now(table_of(a, task), iteration),
        averaging(a, table_of(a, task), iteration) {
    // The other player's kernels read the other clock, so none races with this store.
    if (a.ticks && blockIdx.x == 0 && threadIdx.x == 0) a.clock[1 - a.player] = iteration + a.player;
  }
};

// The opponent's range in a thread's lanes of theirs.
INLINE Quad range_weights(const Arguments& a, const Place& p) {
  const ShortQuad hand = *(const ShortQuad*)(a.hand + p.board * a.their_width + p.lane);
  const real* range = a.weights + size_t(p.task / a.boards) * a.their_hands;
  Quad weight = {};
  EACH_LANE if (p.live && hand.at[k] >= 0) weight.at[k] = range[hand.at[k]];
  return weight;
}

// At the opponent's node: split the reach between the actions, and add it to the average.
template <class Store>
INLINE Ends<Quad> split(const Arguments& a, const Place& p, const Store& slots, const int& number,
                        Job::Node node, Averaging averaging, const Quad reach) {
  const stored* opposed = p.in(a.opposed, a.their_rows, node.first_row);
  stored* sums = p.in(a.average, a.their_rows, node.first_row);
  Ends<Quad> ends = {};
  with_strategy(a, p, number, opposed, node.actions, [&](auto play) {
    const bool averages = a.averaged >= 0;
    const Rows<decltype(play)::HELD, true> average(averages ? sums : opposed, a.their_width);
    play.match(a.threshold);
    UNROLL(action, play.actions()) {
      const Quad plan = play.probability(action) * reach;
      const Quad sum = average[action] * spread<Quad>(averaging.fade) + plan;
      if (averages) p.put<true>(sums + action * a.their_width, sum, averaging.dither);
      if (action == node.ending) ends.end = plan;
      else if (action == node.folding) ends.fold = plan;
      else if (node.child_slots != NO_SLOTS) slots[node.child_slots + action] = plan;
    }
  });
  return ends;
}

// At the player's node, once the jobs below have left their values in its slots.
template <class Store>
INLINE Quad take_decision(const Arguments& a, const Place& p, const Store& slots, const int& number,
                          Job::Node node, const Iteration& now, const Ends<Quad>& paid) {
  const stored* played = p.in(a.played, a.rows, node.first_row);
  Quad result;
  with_strategy(a, p, number, played, node.actions, [&](auto strategy) {
    strategy.match(a.threshold);
    result = decide(a, p, strategy, node.first_row, now, [&](int action) {
      Quad value = where_above(spread<Quad>(action == node.ending), Quad{}, paid.end, paid.fold);
      if (action != node.ending && action != node.folding) value = slots[node.child_slots + action];
      return value;
    });
  });
  return result;
}
