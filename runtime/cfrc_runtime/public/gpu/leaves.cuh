// External terminals: ../leaves.py has the tables. `slices` blocks share one player's row at a leaf.

struct Row {
  int player, leaf, instance, board, root;
  int first, stride;  // of the thread's items

  INLINE Row(const Arguments& a) {
    const int row = blockIdx.x / a.slices;
    player = row / a.leaves, leaf = row % a.leaves;
    instance = leaf / a.roots / a.boards, board = leaf / a.roots % a.boards, root = leaf % a.roots;
    first = blockIdx.x % a.slices * blockDim.x + threadIdx.x, stride = a.slices * blockDim.x;
  }

  // In a buffer that gives each player room for so many rows of the wider one's.
  INLINE size_t start(size_t rows, size_t row, int first_width, int second_width) const {
    return player * rows * max(first_width, second_width) + row * (player ? second_width : first_width);
  }
};

extern "C" __global__ void offer_reach(const Arguments a) {
  const Row at(a);
  const int* lanes = a.parent_lane + size_t(at.player * a.boards + at.board) * a.names;
  const int* hands = a.hand_of + at.player * a.names;
  const size_t parent = size_t(at.instance) * a.parent_boards + __ldg(a.parent_board + at.board);
  const size_t exits = size_t(a.leaves / a.boards) * a.parent_boards;
  const real* above = a.exit_reach + at.start(exits, parent * a.roots + at.root, a.first_above, a.second_above);
  const real* weights = at.player ? a.second_weights + size_t(at.instance) * a.second_hands
                                  : a.first_weights + size_t(at.instance) * a.first_hands;
  real* reach = a.reach + (size_t(at.player) * a.leaves + at.leaf) * a.names;
  wait_for_previous_kernel();
  for (int name = at.first; name < a.names; name += at.stride) {
    const int lane = __ldg(lanes + name), hand = __ldg(hands + name);
    reach[name] = lane < 0 ? real(0) : above[lane] * weights[hand] * real(a.per_weight);
  }
}

extern "C" __global__ void take_values(const Arguments a) {
  const Row at(a);
  const real* given = (at.player ? a.second_given : a.first_given) + size_t(at.leaf) * a.names;
  const auto is_sound = [most = real(a.most_value)](real value) { return -most <= value && value <= most; };
  bool sound = true;
  for (int name = at.first; name < a.names; name += at.stride) sound &= is_sound(given[name]);
  if (!sound && !*a.fault) *a.fault = 1 + 2 * at.leaf + at.player;

  const int width = max(a.first_width, a.second_width), instances = a.leaves / a.roots / a.boards;
  const int first_image = __ldg(a.first_image + at.board), images = __ldg(a.first_image + at.board + 1) - first_image;
  const int* alike = a.alike + size_t(at.player * a.images + first_image) * width;
  const real worth = real(a.per_value) / images;
  const size_t row = at.start(a.leaves, at.leaf, a.first_width, a.second_width);
  const real share = a.step < 0 ? real(0) : a.shares[size_t(a.step) * instances + at.instance];
  for (int lane = at.first; lane < (at.player ? a.second_width : a.first_width); lane += at.stride) {
    real value = 0;
    for (int image = 0; image < images; image++) {
      // A bad number is left out, so that the function meets no NaN before the run ends.
      const int name = __ldg(alike + image * width + lane);
      if (name >= 0 && is_sound(given[name])) value += given[name];
    }
    a.values[row + lane] = value *= worth;
    if (a.step >= 0) a.mean[row + lane] = a.mean[row + lane] * (1 - share) + value * share;
  }
}
