// Follows the generated `advance`: runs trials a group of lanes at a time, and adds their curves to exact sums.

INLINE int64_t lane_total(vl x) {
#if LANES == 16
  return _mm512_reduce_add_epi64(I(x));
#else
  uint64_t total = 0;
  UNROLL for (int pair = 0; pair < LANES / 2; pair++) total += x[pair];
  return (int64_t)total;
#endif
}

INLINE vl pair_sums(vi x) { return ((vl)x & 0xffffffff) + ((vl)x >> 32); }

INLINE int first_set_lane(vb x) {
#if LANES == 16
  return __builtin_ctz(x);
#elif LANES == 8
  return __builtin_ctz(_mm256_movemask_ps((vf)x));
#else
  return x[0] ? 0 : x[1] ? 1 : x[2] ? 2 : 3;
#endif
}

// A float32 is v 2^(8 bin - 150), with bin = exponent >> 3 and v = mantissa << (exponent & 7), so |v| < 2^31.
static void add_to_sums(Worker *worker, uint64_t slots, vb live) {
  uint64_t used = 0;
  for (uint64_t slot = 0; slot < slots; slot++) {
    vi bits = ((const Row *)worker->records)[slot], stored = bits >> 23 & 255, exponent = maximum_i(stored, splat_i(1));
    vi size = ((bits & 0x7fffff) | (minimum_i(stored, splat_i(1)) << 23)) << (exponent & 7), bins = exponent >> 3;
    for (vb waiting = and_b(live, less_i(splat_i(0), size)); any_lane_b(waiting);) {
      int bin = bins[first_set_lane(waiting)];
      vb here = and_b(waiting, equal_i(bins, splat_i(bin)));
      vi v = select_i(here, size, splat_i(0));
      vl even = even_products((vu)v, (vu)v), odd = even_products((vu)((vl)v >> 32), (vu)((vl)v >> 32));
      int64_t *sums = worker->bins + (bin * slots + slot) * 3;
      sums[0] += lane_total(pair_sums(v) - 2 * pair_sums(v & bits >> 31));
      sums[1] += lane_total((even & 0x7fffffff) + (odd & 0x7fffffff));
      sums[2] += lane_total((even >> 31) + (odd >> 31));
      used |= (uint64_t)1 << bin;
      waiting = and_b(waiting, not_b(here));
    }
  }
  worker->used_bins |= used;
}

static void keep_values(const Job *job, const Worker *worker, uint64_t group) {
  const float *values = (const float *)worker->records + job->kept_from_slot * LANES;
  for (uint64_t trial = group; trial < group + LANES && trial < job->kept_trials; trial++) {
    for (uint64_t slot = 0; slot < job->kept_slots; slot++) {
      job->kept[slot * job->kept_trials + trial] = values[slot * LANES + trial - group];
    }
  }
}

static __attribute__((noinline)) void advance_group(const Job *job, Worker *worker, uint64_t group, int scan, int from, int to) {
  vi trial = lane_numbers() + (int)(job->first_trial + group);
  advance(job->args, worker->state, (Rows)worker->state + FIRST_TRAVERSED_ROW, worker->records, trial, lane_numbers(), LANES,
          0, 1, job->key0, job->key1, scan, from, to);
}

// `from` and `to` count from the job's first trial.
void run_trials(const Job *job, Worker *worker, uint64_t from, uint64_t to) {
  uint64_t unreported = 0;
  for (uint64_t group = from; group < to; group += LANES) {
    int live = to - group < LANES ? (int)(to - group) : LANES;
    for (int scan = 0; scan < (int)job->scans; scan++) {
      int round = 0, rounds = job->scan_rounds[scan];
      do {
        if (__atomic_load_n(&worker->control->cancelled, __ATOMIC_RELAXED)) return;
        int stop = (uint64_t)(rounds - round) < job->slice_rounds ? rounds : round + (int)job->slice_rounds;
        advance_group(job, worker, group, scan, round, stop);
        unreported += (uint64_t)live * (stop - round);
        if (stop < rounds) __atomic_fetch_add(&worker->control->steps_done, unreported, __ATOMIC_RELAXED), unreported = 0;
        round = stop;
      } while (round < rounds);
    }
    add_to_sums(worker, job->slots, less_i(lane_numbers(), splat_i(live)));
    keep_values(job, worker, group);
  }
  __atomic_fetch_add(&worker->control->steps_done, unreported, __ATOMIC_RELAXED);
}

// Moves on trials whose state the caller holds. Each group of lanes has `rows` rows: its state, then its records.
void advance_held(const int *args, int *memory, uint32_t state_rows, uint32_t rows, uint32_t first_trial, uint32_t trials,
                  uint32_t key0, uint32_t key1, int from, int to) {
  const Job job = {.args = args, .first_trial = first_trial, .key0 = key0, .key1 = key1};
  for (uint64_t group = 0; group < trials; group += LANES) {
    Worker worker = {.state = memory + group * rows, .records = memory + group * rows + (uint64_t)state_rows * LANES};
    advance_group(&job, &worker, group, 0, from, to);
  }
}
