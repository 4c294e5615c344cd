// A block stores the sums that sums.cuh lays out, and pays each hand from them.
// Unless SPLITS_POTS, a showdown pays more than a stake for a win and its negative for a loss.

// The last two are a showdown's: for any meeting, and on top of that for a tie.
struct alignas(16) Stakes {
  real stake, fold, flat, tie;
};

// A thread's view of the sums, with its part of the board's tables.
struct Sums {
  Layout layout;
  Ends<real>* partial;  // [MOST_WARPS] each warp's totals
  real* unblocked;      // [1 + blockers] half the fold's reach, less that which holds each
  real* planes;
  Lookup hands[QUAD];
  unsigned members[MEMBERS / 2];  // places
  List list;
  bool has_reach, has_lists, has_hands;  // whether its warp has

  INLINE Sums(const Arguments& a, const Place& p) : layout{int(blockDim.x)} {
    real* start = (real*)shared_memory();
    partial = (Ends<real>*)start, unblocked = start + Layout::UNBLOCKED;
    planes = start + Layout::PLANES;
    if (threadIdx.x <= Layout::PLANES / QUAD) ((Quad*)start)[threadIdx.x] = Quad{};
    if (threadIdx.x == 0 && a.ranks) planes[layout.plane(Layout::FOLD_REACH)] = 0;

    const Lookup* lookups = (const Lookup*)a.lookups + p.board * a.width;
    EACH_LANE hands[k] = fetch(lookups[(k * a.width + p.lane) / QUAD]);
    UNROLL(k, MEMBERS / 2)
      members[k] = __ldg(a.members + (p.board * (MEMBERS / 2) + k) * blockDim.x + threadIdx.x);
    list = {__ldg(a.lists + p.board * blockDim.x + threadIdx.x)};
    const int first_lane = warp_number() * WARP * QUAD;
    // There is a prefix sum after the last lane too.
    has_reach = first_lane <= a.their_width, has_hands = first_lane < a.width;
    has_lists = uniform(list.exists());
  }

  INLINE real at(unsigned word, int half, int plane = 0) const {
    const unsigned place = half ? word >> 16 : word & 0xffff;
    return *(const real*)((const char*)(planes + layout.plane(plane)) + place * (sizeof(real) / PLACE_UNIT));
  }

  INLINE real* own_lanes(int plane) const {
    return planes + layout.plane(plane) + Layout::of_lane(threadIdx.x * QUAD);
  }

  // With a `sign` of 1, a hand's wins less its losses; with -1, its ties.
  INLINE real showdown(const Lookup& hand, real sign) const {
    const auto sum = [&](int k) { return sign * at(hand.bounds[k], 0) + at(hand.bounds[k], 1); };
    return sum(0) - sum(1) - sum(2);
  }

  // Or else the compiler would unpack the words once, into twice the registers.
  INLINE void keep_packed() {
    EACH_LANE {
      UNROLL(j, 3) forget(hands[k].bounds[j]);
      forget(hands[k].rest);
    }
    UNROLL(k, MEMBERS / 2) forget(members[k]);
  }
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
INLINE real share_reach(Sums& s, const Ends<Quad>& reach) {
  Ends<real> own = {reach.end.at[0], reach.fold.at[0]};
  EACH_LANE {
    s.own_lanes(Layout::END_REACH)[k] = reach.end.at[k];
    if (APART) s.own_lanes(Layout::FOLD_REACH)[k] = reach.fold.at[k];
    if (k) own = {own.end + reach.end.at[k], own.fold + reach.fold.at[k]};
  }
  const Ends<real> through = scan<WARP, APART>(own, 0);
  if (threadIdx.x % WARP == WARP - 1) s.partial[threadIdx.x / WARP] = through;
  return through.end - own.end;
}

// The ending's reach before this warp less half of all, and half of the fold's.
INLINE Ends<real> sum_warps(const Sums& s) {
  const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
  const bool folds = lane >= MOST_WARPS;  // each half of the warp works out one
  real sum = ((const real*)(s.partial + lane % MOST_WARPS))[folds];
  sum *= real(lane < warp || folds ? 0.5 : -0.5);
#pragma unroll
  for (int distance = 1; distance < MOST_WARPS; distance *= 2)
    sum += __shfl_xor_sync(WHOLE_WARP, sum, distance);
  const real other = __shfl_xor_sync(WHOLE_WARP, sum, MOST_WARPS);
  return {folds ? other : sum, folds ? sum : other};
}

template <bool APART>
INLINE void sum_lists(Sums& s, bool ranks, real half_folds) {
  real earlier[MEMBERS];
  Ends<real> own = {};
  UNROLL(k, MEMBERS) {
    const unsigned word = s.members[k / 2];
    const Ends<real> member = {s.at(word, k % 2), APART ? s.at(word, k % 2, Layout::FOLD_REACH) : 0};
    earlier[k] = own.end;
    own = k ? Ends<real>{own.end + member.end, own.fold + member.fold} : member;
  }
  const Ends<real> through = scan<MOST_LIST_THREADS, APART>(own, s.list.first_lane());
  const real total = __shfl_sync(WHOLE_WARP, through.end, s.list.last_lane());
  const real before = (through.end - own.end) - total / 2;
  real* listed = s.planes + s.layout.plane(Layout::LISTED) + threadIdx.x * (MEMBERS + 1);
  if (ranks) UNROLL(k, MEMBERS) listed[k] = k ? before + earlier[k] : before;
  if (threadIdx.x % WARP == s.list.last_lane())
    s.unblocked[1 + s.list.blocker()] = half_folds - through.fold;
}

// The whole block stores its sums. Returns the reach of the opponent's hands that are the same as
// the thread's: one holds both of a hand's blockers, so the lists take it away twice.
template <bool APART>
INLINE Ends<Quad> store_sums(Sums& s, const Ends<Quad>& reach, bool ranks, bool folds) {
  real before = s.has_reach ? share_reach<APART>(s, reach) : 0;
  __syncthreads();
  const Ends<real> halves = sum_warps(s);
  if (s.has_lists) sum_lists<APART>(s, ranks, halves.fold);
  before += halves.end;
  if (s.has_reach && ranks) EACH_LANE {
    s.own_lanes(Layout::PREFIX)[k] = before;
    before += reach.end.at[k];
  }
  Ends<Quad> same = {};
  if (s.has_hands && folds) EACH_LANE {
    same.end.at[k] = s.at(s.hands[k].rest, 0);
    same.fold.at[k] = s.at(s.hands[k].rest, 0, APART ? Layout::FOLD_REACH : Layout::END_REACH);
  }
  __syncthreads();
  return same;
}

// `reach` is weighted. If the opponent chose between the two ends, only their sum has a meaning.
INLINE Ends<Quad> pay(const Arguments& a, Sums& s, Stakes stakes, Ends<Quad> reach, bool chosen,
                      bool folds) {
  if (!SPLITS_POTS && chosen) {  // what both ends pay for any meeting is then one sum
    reach.fold = reach.fold * spread<Quad>(stakes.fold) + reach.end * spread<Quad>(stakes.flat);
    stakes.fold = 1, stakes.flat = 0;
  }
  folds |= !SPLITS_POTS;
  if (!a.ranks) reach.end = reach.fold;
  s.keep_packed();
  const Ends<Quad> same = chosen && folds && a.ranks ? store_sums<true>(s, reach, true, true)
                                                     : store_sums<false>(s, reach, a.ranks, folds);
  Ends<Quad> paid = {};
  if (s.has_hands && a.ranks) EACH_LANE {
    paid.end.at[k] = stakes.stake * s.showdown(s.hands[k], 1);
    if (!SPLITS_POTS) paid.end.at[k] += stakes.tie * (s.showdown(s.hands[k], -1) + same.end.at[k]);
  }
  if (s.has_hands && folds) EACH_LANE {
    const unsigned rest = s.hands[k].rest;
    const real met = s.unblocked[rest >> 16 & 0xff] + s.unblocked[rest >> 24] + same.fold.at[k];
    paid.fold.at[k] = stakes.fold * met;
    if (!SPLITS_POTS && a.ranks) paid.end.at[k] += stakes.flat * met;
  }
  return paid;
}

// A matrix terminal, whose reach the whole block shares. No sum that outlasts `pay` is overwritten.
INLINE Quad pay_across(const Arguments& a, const Place& p, const Sums& s, int payout, const Quad& reach) {
  if (s.has_reach) EACH_LANE s.own_lanes(Layout::END_REACH)[k] = reach.at[k];
  __syncthreads();
  const auto reach_of = [&](int first, int k) { return s.planes[Layout::of_lane(first) + k]; };
  const Quad paid = s.has_hands ? pay_by_matrix(a, p, payout, reach_of) : Quad{};
  __syncthreads();
  return paid;
}
