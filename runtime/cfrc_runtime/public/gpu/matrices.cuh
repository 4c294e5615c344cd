// What a matrix terminal pays a thread's lanes. ../matrices.py lays the matrices out.

// `reach_of(first, k)` is the opponent's weighted reach in lane first + k, where k is a constant.
template <class Reach>
INLINE Quad pay_by_matrix(const Arguments& a, const Place& p, int payout, Reach reach_of) {
  const size_t matrix = p.board * a.matrix_count + __ldg(a.payout_matrix + payout);
  const real* row = a.matrices + matrix * (a.their_width * a.width) + p.lane;
  Quad sum = {};
#pragma unroll 1
  for (int first = 0; first < a.their_width; first += LANE_MULTIPLE) {
    UNROLL(k, LANE_MULTIPLE) {
      sum = sum + fetch(*(const Quad*)row) * spread<Quad>(reach_of(first, k));
      row += a.width;
    }
  }
  return sum * spread<Quad>(__ldg(a.payout_scale + payout));
}
