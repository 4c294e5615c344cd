// Between streets: average the next street's root values over the deals.

constexpr int DEAL_GROUPS = 4, DEALS_AT_ONCE = 13;

// A block takes 32 lanes of one exit, and its warps take groups of deals in turn.
extern "C" __global__ void __launch_bounds__(DEAL_GROUPS* WARP) gather_exits(const Arguments a) {
  const int slices = (a.width + WARP - 1) / WARP, group = threadIdx.x / WARP;
  const int lane = blockIdx.x % slices * WARP + threadIdx.x % WARP,
            exit = blockIdx.x / slices % a.exits;
  const size_t task = blockIdx.x / slices / a.exits;
  const size_t stride = size_t(a.child_rows + a.exits) * a.child_width;
  const real* roots = a.child_values + task / a.boards * a.child_boards * stride +
                      (a.child_rows + exit) * a.child_width;
  real sum = 0, *sums = (real*)shared_memory();
#pragma unroll 1
  for (int first = group * DEALS_AT_ONCE; first < a.deals; first += DEAL_GROUPS * DEALS_AT_ONCE) {
    const int* places = a.from_child + (task % a.boards * a.deals + first) * a.width + lane;
    int place[DEALS_AT_ONCE];
    UNROLL(k, DEALS_AT_ONCE)
      place[k] = lane < a.width && first + k < a.deals ? __ldg(places + k * a.width) : -1;
    wait_for_previous_kernel();
    real value[DEALS_AT_ONCE];
    UNROLL(k, DEALS_AT_ONCE)
      value[k] = place[k] >= 0 ? roots[(place[k] >> 16) * stride + (place[k] & 0xffff)] : real(0);
    UNROLL(k, DEALS_AT_ONCE) sum += value[k];
  }
  sums[threadIdx.x] = sum;
  __syncthreads();
  if (group > 0 || lane >= a.width) return;
  for (int other = 1; other < DEAL_GROUPS; other++) sum += sums[other * WARP + threadIdx.x];
  a.exit_value[(task * a.exits + exit) * a.width + lane] = sum * real(a.chance);
}
