// What a showdown and a fold pay a hand comes from sums of the opponent's reach in shared memory.
//
// Lanes are sorted by strength, so what a hand beats is a prefix sum of the opponent's reach, less
// the same over the hands that hold either of its blockers. Each such list lies within a warp,
// MEMBERS to a thread. Prefix sums are stored less half their total, so that wins minus losses is
// just the sum at "weaker" plus the sum at "not stronger".
//
// This file has the layout of the sums, and the tables that say where each hand finds its own.

// Arrays start with a 0, which is where padding looks. Their gaps spread them over the banks.
// A street without showdowns has only the first plane. `lists.sums_size` adds it up.
struct Layout {
  static constexpr int PARTIAL = 0, UNBLOCKED = 2 * MOST_WARPS;  // see Sums
  static constexpr int PLANES = UNBLOCKED + QUAD + MOST_BLOCKERS;
  enum Plane { END_REACH, FOLD_REACH, PREFIX, LISTED };
  int threads;

  INLINE int plane(int number) const { return number * (QUAD + threads / WARP * QUAD * (WARP + 1)); }
  static INLINE int of_lane(int lane) { return 1 + lane + lane / WARP; }
  static INLINE int of_member(int member) { return member + member / MEMBERS; }
};

// A place is an offset from the first plane, in bytes as for floats. Two of them share a word.
constexpr int PLACE_UNIT = 4;

// Where a hand finds its sums.
struct alignas(16) Lookup {
  unsigned bounds[3];  // the places of "weaker" and "not stronger": among all, and in its two lists
  unsigned rest;       // the place of the opponent's hand that is the same; a byte for each blocker
};

// The list that a thread works on.
struct List {
  unsigned word;

  INLINE int first_lane() const { return word & 31; }
  INLINE int last_lane() const { return word >> 5 & 31; }
  INLINE int blocker() const { return word >> 10; }
  INLINE bool exists() const { return last_lane() >= first_lane(); }
};

// One player's lanes on a board.
struct Hands {
  const short *strength, *blockers;
  int width, blocker_count;  // a hand's blockers beyond that count are spare, and block nobody

  INLINE bool is_live(int lane) const { return lane < width && strength[lane] != NO_STRENGTH; }
  INLINE bool holds(int lane, int blocker) const {
    const short* pair = blockers + 2 * lane;
    return blocker < 0 || (blocker < blocker_count && (pair[0] == blocker || pair[1] == blocker));
  }
};

// Fills `members` and `lookups`, which start as zeros. A block takes a board, and the first thread
// of each list walks through both players' hands. A thread of one more warp does the list of all.
extern "C" __global__ void __launch_bounds__(1024) build_tables(const Arguments a) {
  const int board = blockIdx.x, thread = threadIdx.x;
  const Layout layout = {int(blockDim.x) - WARP};
  const List list = {thread < layout.threads ? a.lists[board * layout.threads + thread] : 0u};
  if (!list.exists() || thread % WARP != list.first_lane()) return;
  const int blocker = thread < layout.threads ? list.blocker() : -1;
  const size_t own = size_t(board) * a.width, other = size_t(board) * a.their_width;
  const Hands ours = {a.strength + own, a.blockers + 2 * own, a.width, MOST_BLOCKERS};
  const Hands theirs = {a.their_strength + other, a.their_blockers + 2 * other, a.their_width, a.blocker_count};

  for (int lane = 0, held = 0; blocker >= 0 && theirs.is_live(lane); lane++) {
    if (!theirs.holds(lane, blocker)) continue;
    const int word = (board * MEMBERS + held % MEMBERS) / 2 * layout.threads + thread + held / MEMBERS;
    ((unsigned short*)(a.members + word))[held++ % 2] = PLACE_UNIT * Layout::of_lane(lane);
  }
  int passed[2] = {}, held[2] = {};  // of the weaker hands, and of those not stronger
  for (int lane = 0; ours.is_live(lane); lane++) {
    const int twin = a.twin[own + lane];
    if (!ours.holds(twin, blocker)) continue;
    Lookup& lookup = ((Lookup*)a.lookups)[own + (lane % QUAD * a.width + lane) / QUAD];
    unsigned places = 0;
    UNROLL(k, 2) {
      for (; theirs.is_live(passed[k]) && theirs.strength[passed[k]] < ours.strength[twin] + k; passed[k]++)
        held[k] += theirs.holds(passed[k], blocker);
      const int place = blocker < 0 ? layout.plane(Layout::PREFIX) + Layout::of_lane(held[k])
                                    : layout.plane(Layout::LISTED) + Layout::of_member(thread * MEMBERS + held[k]);
      places |= PLACE_UNIT * unsigned(place) << 16 * k;
    }
    const short *pair = ours.blockers + 2 * twin, same = a.same[own + twin];
    lookup.bounds[blocker < 0 ? 0 : pair[0] == blocker ? 1 : 2] = places;
    if (blocker < 0)
      lookup.rest = (same < 0 ? 0 : PLACE_UNIT * Layout::of_lane(same)) | (1 + pair[0]) << 16 | (1 + pair[1]) << 24;
  }
}
