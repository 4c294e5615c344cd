// What a showdown and a fold pay each of the player's hands, given the opponent's reach.
//
// Lanes are sorted by strength, so what a hand beats is a prefix sum of the opponent's reach, less
// the same over the hands that hold either of its blockers. Each such list lies within a warp,
// MEMBERS to a thread. Prefix sums are stored less half their total, so that wins minus losses is
// just the sum at "weaker" plus the sum at "not stronger".
//
// Unless SPLITS_POTS, a showdown pays more than a stake for a win and its negative for a loss.

// The last two are a showdown's: for any meeting, and on top of that for a tie.
struct alignas(16) Stakes {
  real stake, fold, flat, tie;
};

// Something of the action that ends the street, and of the fold beside it.
template <class T>
struct alignas(T) alignas(2 * sizeof(real)) Ends {
  T end, fold;
};

// A warp's part of the sums; on a street without showdowns, it ends after `reach.end`.
// tables.py mirrors this layout, and that of Sums.
struct Tile {
  Ends<real[QUAD][WARP]> reach;  // weighted
  real prefix[QUAD][WARP];       // over all lanes
  Quad listed[MEMBERS / QUAD][WARP];
};

// The start of shared memory. A tile for each warp follows.
struct alignas(16) Sums {
  real zero[QUAD];                // where padding looks
  real unblocked[MOST_BLOCKERS];  // half the fold's reach, less that which holds each blocker
  Ends<real> partial[MOST_WARPS];

  INLINE Tile& tile(const Arguments& a, int warp) {
    return *(Tile*)((real*)(this + 1) + warp * a.tile_items);
  }

  // Tables give places in bytes, as for floats, and two to a word.
  template <int AHEAD = 0>
  INLINE real at(unsigned word, int half) const {
    const unsigned place = half ? word >> 16 : word & 0xffff;
    return ((const real*)((const char*)this + place * (sizeof(real) / 4)))[AHEAD];
  }
};

// Where a hand finds its sums.
struct Lookup {
  unsigned bounds[3];  // the places of "weaker" and "not stronger": among all, and in its two lists
  unsigned rest;       // the place of the opponent's hand that is the same, and the two blockers

  // With a `sign` of 1, wins less losses; with -1, ties.
  INLINE real showdown(const Sums& s, real sign) const {
    const auto sum = [&](int k) { return sign * s.at(bounds[k], 0) + s.at(bounds[k], 1); };
    return sum(0) - sum(1) - sum(2);
  }

  INLINE real unblocked(const Sums& s) const {
    return ((const real*)&s)[rest >> 16 & 0xff] + ((const real*)&s)[rest >> 24];
  }
};

// A thread's part of a board's tables, which it holds for all of its jobs.
struct Board {
  Lookup hands[QUAD];
  unsigned members[MEMBERS / 2];  // places in `reach.end`
  unsigned list;

  INLINE Board(const Arguments& a, const Place& p) {
    EACH_LANE {
      const uint4* words = a.lookups + (p.board * a.width + (k * a.width + p.lane) / QUAD);
      const uint4 hand = __ldg(words);
      hands[k] = {{hand.x, hand.y, hand.z}, hand.w};
    }
    UNROLL(k, MEMBERS / 2)
      members[k] = __ldg(a.members + (p.board * (MEMBERS / 2) + k) * blockDim.x + threadIdx.x);
    list = __ldg(a.lists + p.board * blockDim.x + threadIdx.x);
  }

  // Or else the compiler would unpack the words once, into twice the registers.
  INLINE void keep_packed() {
    EACH_LANE {
      UNROLL(j, 3) forget(hands[k].bounds[j]);
      forget(hands[k].rest);
    }
    UNROLL(k, MEMBERS / 2) forget(members[k]);
  }

  INLINE int first_lane() const { return list & 31; }  // of the thread's list
  INLINE int last_lane() const { return list >> 5 & 31; }
  INLINE int blocker() const { return list >> 10; }
};

// In what follows, unless APART, the fold's reach is the ending's, and is not summed again.

// An inclusive scan over runs of up to LANES lanes that start at `first_lane`.
template <int LANES, bool APART>
INLINE Ends<real> scan(Ends<real> sums, int first_lane) {
#pragma unroll
  for (int distance = 1; distance < LANES; distance *= 2) {
    const real end = __shfl_up_sync(WHOLE_WARP, sums.end, distance);
    const real fold = APART ? __shfl_up_sync(WHOLE_WARP, sums.fold, distance) : end;
    if (int(threadIdx.x % WARP) - distance >= first_lane) sums = {sums.end + end, sums.fold + fold};
  }
  return {sums.end, APART ? sums.fold : sums.end};
}

// Shares a thread's reach, and returns the sum of the ending's over its warp's earlier lanes.
template <bool APART>
INLINE real share_reach(Sums& s, Tile& tile, const Ends<Quad>& reach) {
  const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
  Ends<real> own = {reach.end.at[0], reach.fold.at[0]};
  EACH_LANE {
    tile.reach.end[k][lane] = reach.end.at[k];
    if (APART) tile.reach.fold[k][lane] = reach.fold.at[k];
    if (k) own = {own.end + reach.end.at[k], own.fold + reach.fold.at[k]};
  }
  const Ends<real> through = scan<WARP, APART>(own, 0);
  if (lane == WARP - 1) s.partial[warp] = through;
  return through.end - own.end;
}

// Stores the prefix sums over all lanes, and returns half the fold's total reach.
INLINE real sum_lanes(Tile& tile, bool ranks, const Quad& end, real before, Ends<real> part) {
  const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
  // Half the warp adds up what comes before it, less half of all; the other half, the folds.
  real sum = (lane < MOST_WARPS ? part.end : part.fold) *
             real(lane < warp || lane >= MOST_WARPS ? 0.5 : -0.5);
#pragma unroll
  for (int distance = 1; distance < MOST_WARPS; distance *= 2)
    sum += __shfl_xor_sync(WHOLE_WARP, sum, distance);
  const real other = __shfl_xor_sync(WHOLE_WARP, sum, MOST_WARPS);
  before += lane < MOST_WARPS ? sum : other;
  if (ranks) EACH_LANE {
    tile.prefix[k][lane] = before;
    before += end.at[k];
  }
  return lane < MOST_WARPS ? other : sum;
}

// Stores the prefix sums over the blockers' lists, and returns the fold's reach so far in the list.
template <bool APART>
INLINE real sum_lists(Sums& s, Tile& tile, bool ranks, const Board& board) {
  Quad earlier[MEMBERS / QUAD];
  Ends<real> own = {};
  UNROLL(k, MEMBERS) {
    const unsigned word = board.members[k / 2];
    const Ends<real> member = {s.at(word, k % 2), APART ? s.at<QUAD * WARP>(word, k % 2) : 0};
    earlier[k / QUAD].at[k % QUAD] = own.end;
    own = k ? Ends<real>{own.end + member.end, own.fold + member.fold} : member;
  }
  const Ends<real> through = scan<MOST_LIST_THREADS, APART>(own, board.first_lane());
  const real total = __shfl_sync(WHOLE_WARP, through.end, board.last_lane());
  const Quad before = spread<Quad>((through.end - own.end) - total / 2);
  UNROLL(k, MEMBERS / QUAD)
    if (ranks) tile.listed[k][threadIdx.x % WARP] = before + earlier[k];
  return through.fold;
}

// The whole block stores its sums. Returns the reach of the opponent's hands that are the same as
// the thread's: one holds both of a hand's blockers, so the lists take it away twice.
template <bool APART>
INLINE Ends<Quad> store_sums(const Arguments& a, Sums& s, const Board& board, const Ends<Quad>& reach) {
  Tile& tile = s.tile(a, threadIdx.x / WARP);
  const real before = share_reach<APART>(s, tile, reach);
  __syncthreads();
  const Ends<real> part = s.partial[threadIdx.x % MOST_WARPS];
  const real listed_folds = sum_lists<APART>(s, tile, APART || a.ranks, board);
  const real half_folds = sum_lanes(tile, APART || a.ranks, reach.end, before, part);
  if (threadIdx.x % WARP == board.last_lane())
    s.unblocked[board.blocker()] = half_folds - listed_folds;
  Ends<Quad> same;
  EACH_LANE {
    same.end.at[k] = s.at(board.hands[k].rest, 0);
    same.fold.at[k] = s.at<APART * QUAD * WARP>(board.hands[k].rest, 0);
  }
  __syncthreads();
  return same;
}

// `reach` is weighted. If the opponent chose between the two ends, only their sum has a meaning.
INLINE Ends<Quad> pay(const Arguments& a, Sums& s, Board& board, Stakes stakes, Ends<Quad> reach,
                      bool chosen, bool folds, bool has_lanes) {
  if (!SPLITS_POTS && chosen) {  // what both ends pay for any meeting is then one sum
    reach.fold = reach.fold * spread<Quad>(stakes.fold) + reach.end * spread<Quad>(stakes.flat);
    stakes.fold = 1, stakes.flat = 0;
  }
  folds |= !SPLITS_POTS;
  if (!a.ranks) reach.end = reach.fold;
  board.keep_packed();
  const Ends<Quad> same = chosen && folds && a.ranks ? store_sums<true>(a, s, board, reach)
                                                     : store_sums<false>(a, s, board, reach);
  Ends<Quad> paid = {};
  if (has_lanes && a.ranks) EACH_LANE {
    paid.end.at[k] = stakes.stake * board.hands[k].showdown(s, 1);
    if (!SPLITS_POTS)
      paid.end.at[k] += stakes.tie * (board.hands[k].showdown(s, -1) + same.end.at[k]);
  }
  if (has_lanes && folds) EACH_LANE {
    const real met = board.hands[k].unblocked(s) + same.fold.at[k];
    paid.fold.at[k] = stakes.fold * met;
    if (!SPLITS_POTS && a.ranks) paid.end.at[k] += stakes.flat * met;
  }
  return paid;
}
