// Follows the generated `advance`.

INLINE Rows column(Rows rows, unsigned word) { return (Rows)(rows->words + word); }

// A block is one warp, and belongs to one job: `blocks` gives, for each, the position of the job's arguments and the
// block's first trial. A job's last block is padded with trials that nothing reads.
// With few trials, each has 2^rank_bits threads, and so a block of trials becomes that many blocks. Each of those threads
// keeps all the state and does all the work, except that they share out the loops of reductions.
// Asking for only one resident block keeps the assembler from spilling registers to fit more.
extern "C" __global__ void __launch_bounds__(WARP, 1)
    simulate(const int *args, const unsigned *blocks, Rows all_state, Rows all_records, unsigned state_rows,
             int on_chip_rows, unsigned slots, unsigned key0, unsigned key1, int rank_bits, int scan, int from, int to) {
  if (!FEW_TRIALS) rank_bits = 0;
  unsigned block = blockIdx.x >> rank_bits, apart = WARP >> rank_bits, ranks = 1 << rank_bits;
  unsigned place = FEW_TRIALS ? (blockIdx.x & (ranks - 1)) * apart + (threadIdx.x & (apart - 1)) : threadIdx.x;
  int rank = FEW_TRIALS ? threadIdx.x >> (5 - rank_bits) : 0;
  Rows state = column(all_state + (unsigned long long)blockIdx.x * state_rows, threadIdx.x), traversed = state + FIRST_TRAVERSED_ROW;
  Rows records = column(all_records + (unsigned long long)block * slots, place);
  const int *own_args = args + blocks[2 * block];
  int trial = blocks[2 * block + 1] + place, lane = threadIdx.x % WARP;
#if HAS_TRAVERSED_ROWS
  // The traversed rows spend the launch in shared memory. A thread touches only its own column, so none waits for another.
  if (on_chip_rows > 0) {
    extern __shared__ Row on_chip[];
    Rows moved = column(on_chip, threadIdx.x);
    for (int row = 0; row < on_chip_rows; row++) store(moved, row, load(traversed, row));
    advance(own_args, state, moved, records, trial, lane, WARP, rank, ranks, key0, key1, scan, from, to);
    for (int row = 0; row < on_chip_rows; row++) store(traversed, row, load(moved, row));
    return;
  }
#endif
  advance(own_args, state, traversed, records, trial, lane, WARP, rank, ranks, key0, key1, scan, from, to);
}
