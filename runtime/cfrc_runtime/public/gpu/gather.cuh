// Between streets: average the next street's root values over the deals.

constexpr int DEALS_AT_ONCE = 13;

// A block takes some lanes of one exit, and its `deal_groups` parts take runs of deals in turn.
extern "C" __global__ void __launch_bounds__(128, 10) gather_exits(const Arguments a) {
  const int lanes = blockDim.x / a.deal_groups, group = threadIdx.x / lanes;
  const int slices = (a.width + lanes - 1) / lanes, exit = blockIdx.x / slices % a.exits;
  const int task = blockIdx.x / slices / a.exits;
  const int lane = blockIdx.x % slices * lanes + threadIdx.x % lanes;
  const unsigned stride = a.exits * a.child_width;
  const real* roots = a.child_values + task / a.boards * a.child_boards * size_t(stride) + exit * a.child_width;
  real sum = 0, *sums = (real*)shared_memory();
#pragma unroll 1
  for (int first = group * DEALS_AT_ONCE; first < a.deals; first += a.deal_groups * DEALS_AT_ONCE) {
    const int* places = a.from_child + (task % a.boards * a.deals + first) * a.width + lane;
    int place[DEALS_AT_ONCE];
    UNROLL(k, DEALS_AT_ONCE)
      place[k] = lane < a.width && first + k < a.deals ? __ldg(places + k * a.width) : -1;
    wait_for_previous_kernel();
    real value[DEALS_AT_ONCE];
    UNROLL(k, DEALS_AT_ONCE)
      value[k] = place[k] >= 0 ? roots[size_t(place[k] >> 16) * stride + (place[k] & 0xffff)] : real(0);
    UNROLL(k, DEALS_AT_ONCE) sum += value[k];
  }
  if (a.deal_groups > 1) sums[threadIdx.x] = sum, __syncthreads();
  if (group > 0 || lane >= a.width) return;
  for (int other = 1; other < a.deal_groups; other++) sum += sums[other * lanes + threadIdx.x];
  a.exit_value[(size_t(task) * a.exits + exit) * a.width + lane] = sum * real(a.chance);
}
