// Follows lanes-cpu.h: the IR's loads and stores on a CPU. A row has a word for each lane.

INLINE vi load(Rows rows, int row) { return rows[row]; }
INLINE void store(Rows rows, int row, vi value) { rows[row] = value; }

// A vector as an array on the stack. Loading a lane from there is far cheaper than the shuffles that a compiler would use.
#define IN_MEMORY(name, x) uint32_t name[LANES] __attribute__((aligned(4 * LANES))); *(vi *)name = (x); __asm__("" : "+m"(name))

INLINE vi lookup(const int *table, vi index) {
#if HAS_QUICK_GATHERS
  return (vi)_mm512_mask_i32gather_epi32(I(splat_i(0)), 0xFFFF, I(index), table, 4);
#elif LANES > 4
  IN_MEMORY(at, index);
#define WITH_LANE(words, i, place) _mm_insert_epi32(words, table[at[i + place]], place)
#define FOUR_LANES(i) WITH_LANE(WITH_LANE(WITH_LANE(_mm_cvtsi32_si128(table[at[i]]), i, 1), i, 2), i, 3)
#define EIGHT_LANES(i) _mm256_inserti128_si256(_mm256_castsi128_si256(FOUR_LANES(i)), FOUR_LANES(i + 4), 1)
#if LANES == 16
  return (vi)_mm512_inserti64x4(_mm512_castsi256_si512(EIGHT_LANES(0)), EIGHT_LANES(8), 1);
#else
  return (vi)EIGHT_LANES(0);
#endif
#else
  return (vi){table[index[0]], table[index[1]], table[index[2]], table[index[3]]};
#endif
}

INLINE void put(int *table, vi index, vi value) {
#if HAS_QUICK_GATHERS
  _mm512_i32scatter_epi32(table, I(index), I(value), 4);
#else
  IN_MEMORY(at, index);
  IN_MEMORY(words, value);
  EACH_LANE table[at[lane]] = words[lane];
#endif
}

// A table that fits one or two vectors is a single permutation.
INLINE vi lookup_short(const int *table, vi index, int length) {
#if LANES == 16
  if (length <= 16) return (vi)_mm512_permutexvar_epi32(I(index), _mm512_loadu_si512(table));
  if (length <= 32) return (vi)_mm512_permutex2var_epi32(_mm512_loadu_si512(table), I(index), _mm512_loadu_si512(table + 16));
#elif LANES == 8
  if (length <= 8) return (vi)_mm256_permutevar8x32_epi32(_mm256_loadu_si256((const __m256i *)table), I(index));
#endif
  return lookup(table, index);
}

INLINE vi gather(Rows rows, vi row) { return lookup((const int *)rows, row * LANES + lane_numbers()); }
INLINE void scatter(Rows rows, vi row, vi value) { put((int *)rows, row * LANES + lane_numbers(), value); }

#if LANES > 4

#if LANES == 16
#define X86(name) _mm512_##name
#define WITH_GROUP(words, i, group) _mm512_insertf32x4(words, FOUR_WORDS(i + 4 * group), group)
#define LOAD_GROUPS(i) WITH_GROUP(WITH_GROUP(WITH_GROUP(_mm512_castps128_ps512(FOUR_WORDS(i)), i, 1), i, 2), i, 3)
#define STORE_GROUP(words, i, group) _mm_storeu_ps((float *)table + at[i + 4 * group], _mm512_extractf32x4_ps(words, group))
#define STORE_GROUPS(words, i) STORE_GROUP(words, i, 0), STORE_GROUP(words, i, 1), STORE_GROUP(words, i, 2), STORE_GROUP(words, i, 3)
#else
#define X86(name) _mm256_##name
#define LOAD_GROUPS(i) _mm256_insertf128_ps(_mm256_castps128_ps256(FOUR_WORDS(i)), FOUR_WORDS(i + 4), 1)
#define STORE_GROUP(words, i, group) _mm_storeu_ps((float *)table + at[i + 4 * group], _mm256_extractf128_ps(words, group))
#define STORE_GROUPS(words, i) STORE_GROUP(words, i, 0), STORE_GROUP(words, i, 1)
#endif
#define FOUR_WORDS(lane) _mm_loadu_ps((const float *)table + at[lane])

// Transposes each group of four lanes across four vectors.
INLINE vq transposed(vf a, vf b, vf c, vf d) {
  vf low_ab = X86(unpacklo_ps)(a, b), high_ab = X86(unpackhi_ps)(a, b);
  vf low_cd = X86(unpacklo_ps)(c, d), high_cd = X86(unpackhi_ps)(c, d);
  return (vq){{X86(shuffle_ps)(low_ab, low_cd, 0x44), X86(shuffle_ps)(low_ab, low_cd, 0xEE),
               X86(shuffle_ps)(high_ab, high_cd, 0x44), X86(shuffle_ps)(high_ab, high_cd, 0xEE)}};
}

// Each lane's four words are one load, or one store.
INLINE vq lookup_four(const int *table, vi index) {
  IN_MEMORY(at, index);
  return transposed(LOAD_GROUPS(0), LOAD_GROUPS(1), LOAD_GROUPS(2), LOAD_GROUPS(3));
}

INLINE void put_four(int *table, vi index, vq four) {
  IN_MEMORY(at, index);
  vq by_lane = transposed(four.words[0], four.words[1], four.words[2], four.words[3]);
  STORE_GROUPS(by_lane.words[0], 0), STORE_GROUPS(by_lane.words[1], 1);
  STORE_GROUPS(by_lane.words[2], 2), STORE_GROUPS(by_lane.words[3], 3);
}

#else

INLINE vq lookup_four(const int *table, vi index) {
  return (vq){{(vf)lookup(table, index), (vf)lookup(table + 1, index), (vf)lookup(table + 2, index), (vf)lookup(table + 3, index)}};
}

INLINE void put_four(int *table, vi index, vq four) {
  UNROLL for (int word = 0; word < 4; word++) put(table + word, index, (vi)four.words[word]);
}

#endif

// In a packed buffer, each lane's words of eight rows lie together. Two neighbouring records then share a cache line,
// where as plain rows they would lie in eight.
INLINE vi packed(vi row) { return (row & ~7) * LANES + lane_numbers() * 8 + (row & 7); }
INLINE vi gather_field(Rows rows, vi row) { return lookup((const int *)rows, packed(row)); }
INLINE void scatter_field(Rows rows, vi row, vi value) { put((int *)rows, packed(row), value); }
INLINE vq gather_record(Rows rows, vi row) { return lookup_four((const int *)rows, packed(row)); }
INLINE void scatter_record(Rows rows, vi row, vq record) { put_four((int *)rows, packed(row), record); }
