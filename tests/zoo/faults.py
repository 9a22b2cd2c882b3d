"""The faults of the zoo plug-in. ZOO_FAULT names the one that is switched on.

A fault breaks its own op, forward or backward, in every dtype where it makes sense, and leaves the
other ops sound. `dtype` is one in which it shows; each of `requirements`, split by spaces, must
catch it.
"""

from typing import NamedTuple


class Fault(NamedTuple):
    name: str
    op: str
    dtype: str
    requirements: str
    outcome: str = "failed"


GAUSSIAN = "gaussian"
INPLACE = "gaussian_inplace"
TRUNCATED = "truncated_gaussian_random"
NORM = "fused_bias_dropout_residual_layer_norm"
# The kernel that holds the fault, for an op that is not named after it.
KERNEL_OF = {"dropout_fix_seed": "dropout", "dropout_seed_tensor": "dropout"}

FAULTS: list[Fault] = [
    # The spread is the square root of std.
    Fault("std_as_variance", GAUSSIAN, "float32", "DIST-LAW"),
    # The mean is never added.
    Fault("mean_ignored", INPLACE, "float32", "DIST-LAW ALIAS-LAW"),
    # A negative mean is taken as positive.
    Fault("mean_loses_sign", INPLACE, "float32", "DIST-LAW"),
    # A compiled kernel is kept for each size and mean, with the first std built in.
    Fault("std_cached", INPLACE, "float32", "DIST-LAW"),
    # Below 1,000 elements, a uniform with the right mean and std stands in.
    Fault("small_calls_uniform", GAUSSIAN, "float32", "DIST-LAW"),
    # Above 1,024 elements, those after the last vector of 8 get neither mean nor std.
    Fault("remainder_unscaled", GAUSSIAN, "float32", "DIST-LAW"),
    # With an op seed, the defaults stand in for mean, std and bounds.
    Fault("op_seed_drops_parameters", TRUNCATED, "float32", "DIST-LAW"),
    # Twelve uniforms, less six, stand in for a normal.
    Fault("sum_of_twelve", GAUSSIAN, "float32", "DIST-MOMENTS"),
    # The mean is 0.01 std too high.
    Fault("mean_shifted", GAUSSIAN, "float32", "DIST-MOMENTS"),
    # The spread is 1% too wide.
    Fault("std_too_wide", GAUSSIAN, "float32", "DIST-MOMENTS"),
    # The spread is 2% too wide, in the half types only.
    Fault("half_std_too_wide", GAUSSIAN, "float16", "DIST-MOMENTS"),
    # Each part has the whole variance.
    Fault("complex_variance_not_halved", GAUSSIAN, "complex64", "DIST-LAW"),
    # Only the real part is drawn.
    Fault("imaginary_zero", INPLACE, "complex64", "DIST-LAW"),
    # One draw serves both parts.
    Fault("imaginary_equals_real", GAUSSIAN, "complex64", "INDEP-PARTS"),
    # Values are clamped at 4 std.
    Fault("clipped_at_four_sigma", GAUSSIAN, "float32", "DIST-TAILS"),
    # Box-Muller takes its radius from 10 bits, so nothing passes 3.73 std.
    Fault("coarse_radius", GAUSSIAN, "float32", "DIST-TAILS"),
    # The inverse CDF is fed 16 bits.
    Fault("sixteen_bit_uniforms", GAUSSIAN, "float32", "DIST-TIES"),
    # Values pass through float32.
    Fault("double_via_float", GAUSSIAN, "float64", "DIST-PRECISION"),
    # Values pass through float16.
    Fault("float_via_half", GAUSSIAN, "float32", "DIST-PRECISION"),
    # Values pass through bfloat16.
    Fault("float_via_bfloat", INPLACE, "float32", "DIST-PRECISION"),
    # Values pass through float32.
    Fault("truncated_double_via_float", TRUNCATED, "float64", "DIST-PRECISION"),
    # Half types drop their low bits instead of rounding.
    Fault("bfloat_toward_zero", GAUSSIAN, "bfloat16", "DIST-ROUNDING", "advisory"),
    # The same, in place.
    Fault("half_toward_zero", INPLACE, "float16", "DIST-ROUNDING", "advisory"),
    # Neighbours have a correlation of 0.02.
    Fault("lag_one", GAUSSIAN, "float32", "INDEP-LAG"),
    # Values one vector of 32 apart have a correlation of 0.02.
    Fault("lag_thirty_two", GAUSSIAN, "float32", "INDEP-LAG"),
    # Values 16,384 apart have a correlation of 0.05.
    Fault("lag_large", GAUSSIAN, "float32", "INDEP-LAG"),
    # A 16-bit counter wraps, so the values repeat every 65,536.
    Fault("repeated_blocks", GAUSSIAN, "float32", "INDEP-BLOCKS"),
    # Two threads fill a half each, from the same stream.
    Fault("repeated_halves", INPLACE, "float32", "INDEP-BLOCKS"),
    # A 22-bit counter wraps.
    Fault("repeated_past_four_million", GAUSSIAN, "float32", "INDEP-BLOCKS"),
    # Each row of a matrix starts the stream again.
    Fault("repeated_rows", GAUSSIAN, "float32", "INDEP-BLOCKS"),
    # Box-Muller takes the cosine for both values of a pair.
    Fault("pair_duplicated", GAUSSIAN, "float32", "INDEP-LAG"),
    # The second value of a pair mirrors the first.
    Fault("pair_antithetic", GAUSSIAN, "float32", "INDEP-LAG"),
    # Four values share a Box-Muller radius: only their magnitudes are dependent.
    Fault("shared_radius", GAUSSIAN, "float32", "INDEP-LAG"),
    # A call advances the counter by half of what it used.
    Fault("calls_overlap", GAUSSIAN, "float32", "INDEP-CALLS"),
    # A call advances the counter by one element.
    Fault("calls_shifted_by_one", GAUSSIAN, "float32", "INDEP-CALLS"),
    # The call count has 8 bits.
    Fault("call_counter_wraps", GAUSSIAN, "float32", "INDEP-CALLS"),
    # This op counts a call before drawing and the others after, so the next op repeats its values.
    Fault("counts_before_drawing", INPLACE, "float32", "INDEP-CALLS"),
    # Every sample of a 2-D batch gets the same mask.
    Fault("dropout_one_mask_a_batch", "dropout", "float32", "INDEP-AXES"),
    # At rank 4, the stream starts again for each channel.
    Fault("poisson_channels_repeat", "poisson", "float32", "INDEP-AXES"),
    # At rank 5, the stream starts again for each sample.
    Fault("exponential_samples_repeat", "exponential", "float64", "INDEP-AXES"),
    # With replacement, each row of weights gets the same uniforms.
    Fault("multinomial_rows_share_words", "multinomial", "float32", "INDEP-AXES"),
    # A range of 2 takes the last bit of an LCG: 0, 1, 0, 1.
    Fault("coin_alternates", "randint", "int64", "INDEP-AXES INDEP-LAG"),
    # It draws the words of the call before it.
    Fault("exponential_reuses_words", "exponential", "float32", "INDEP-OPS"),
    # It draws the words of the call after it.
    Fault("dropout_takes_next_words", "dropout", "float32", "INDEP-OPS"),
    # The same, but only by rejection, which takes a varying number of words.
    Fault("poisson_takes_next_words", "poisson", "float32", "INDEP-OPS"),
    # Its words are its own, but int32 draws those of an int64 call after it.
    Fault("randint_dtypes_share_words", "randint", "int32", "INDEP-OPS"),
    # The source is RANDU, whose triples lie on 15 planes.
    Fault("uniform_randu", "uniform", "float32", "INDEP-SERIES"),
    # The source is minstd, whose pairs lie on a lattice.
    Fault("uniform_minstd", "uniform", "float32", "INDEP-SERIES"),
    # An LCG's word is reduced modulo the range, so the last bits have a short period.
    Fault("randint_low_bits", "randint", "int32", "INDEP-SERIES"),
    # One value in 16 is a copy of that 100,003 before.
    Fault("exponential_far_echo", "exponential", "float32", "INDEP-LAG"),
    # Above 4,096 items, a permutation is always one cycle.
    Fault("long_shuffle_one_cycle", "randperm", "int32", "DIST-PERMUTATION"),
    # Box-Muller takes its angle from 12 bits.
    Fault("coarse_angle", GAUSSIAN, "float32", "DIST-PRECISION"),
    # Box-Muller takes its radius from 16 bits, which reach 4.85 std.
    Fault("coarse_pair_radius", INPLACE, "float32", "DIST-PRECISION"),
    # Rates below 1 start from 18 bits.
    Fault("exponential_coarse_when_slow", "exponential", "float32", "DIST-PRECISION"),
    # A range below 0 starts from 14 bits.
    Fault("uniform_coarse_when_negative", "uniform", "float32", "DIST-PRECISION"),
    # Elements are keyed by seed + index: the next seed is a shifted copy.
    Fault("seed_plus_index", GAUSSIAN, "float32", "INDEP-SEEDS"),
    # The first value is the first step of an LCG started at the seed.
    Fault("weak_first_element", TRUNCATED, "float32", "INDEP-POSITION"),
    # A private engine is seeded on first use and never again.
    Fault("first_seed_only", GAUSSIAN, "float32", "SEED-REPEAT"),
    # The second value of a pair outlives the call, and a reseed.
    Fault("spare_value_kept", GAUSSIAN, "float32", "SEED-REPEAT"),
    # A global seed of 0 is taken for no seed.
    Fault("seed_zero_means_random", GAUSSIAN, "float32", "SEED-REPEAT"),
    # The first seed is kept, though reseeding does rewind the call count.
    Fault("seed_cached", GAUSSIAN, "float32", "SEED-RESEED"),
    # The seed is read, but the generator is never advanced.
    Fault(
        "never_advances", GAUSSIAN, "float32", "SEED-ADVANCE GRAPH-ADVANCE GRAPH-CALLS GRAPH-SAVED"
    ),
    # Without an op seed, the seed comes from the operating system.
    Fault("global_generator_ignored", TRUNCATED, "float32", "SEED-REPEAT"),
    # The call count is used, but the seed is a constant.
    Fault("constant_seed", INPLACE, "float32", "SEED-RESEED"),
    # The op seed is dropped for the global generator.
    Fault("op_seed_ignored", GAUSSIAN, "float32", "SEED-OP"),
    # A call with an op seed also advances the global generator.
    Fault("op_seed_advances_global", TRUNCATED, "float32", "SEED-OP"),
    # The op seed is applied by reseeding the global generator.
    Fault("op_seed_reseeds_global", INPLACE, "float32", "SEED-OP"),
    # Only the low 16 bits of the seed count.
    Fault("seed_sixteen_bits", GAUSSIAN, "float32", "SEED-BITS"),
    # Only the low 16 bits of an op seed count.
    Fault("op_seed_sixteen_bits", GAUSSIAN, "float32", "SEED-BITS"),
    # Only the low 32 bits of the seed count, which is excused in Paddle's CPU engine alone.
    Fault("seed_thirty_two_bits", GAUSSIAN, "float32", "SEED-HIGH-BITS", "advisory"),
    # Every card draws from the generator of the first that was used.
    Fault("cards_share_generator", GAUSSIAN, "float32", "SEED-CARDS", "advisory"),
    # The thread id is mixed into the seed, and a graph runs on threads of its own.
    Fault("seed_mixed_with_thread", GAUSSIAN, "float32", "GRAPH-EAGER"),
    # The process id is mixed into the seed.
    Fault("seed_mixed_with_pid", GAUSSIAN, "float32", "SEED-PROCESS"),
    # The clock is mixed into the seed.
    Fault("seed_mixed_with_time", GAUSSIAN, "float32", "SEED-REPEAT GRAPH-RESEED"),
    # The call count is private: reseeding rewinds it, a saved state does not.
    Fault("private_counter", GAUSSIAN, "float32", "SEED-STATE GRAPH-RESUME"),
    # a and b are ignored, and the cut is at 2 std.
    Fault("bounds_ignored", TRUNCATED, "float32", "RANGE-SUPPORT"),
    # a and b are taken to count std from the mean.
    Fault("bounds_relative", TRUNCATED, "float32", "RANGE-SUPPORT"),
    # a is ignored, and mirrors b.
    Fault("bounds_made_symmetric", TRUNCATED, "float32", "RANGE-SUPPORT"),
    # From 5.5 std out, every value is b.
    Fault("far_bounds_collapse", TRUNCATED, "float32", "DIST-FAR", "advisory"),
    # Values outside are moved on to the bound.
    Fault("clamped_not_truncated", TRUNCATED, "float32", "RANGE-PILEUP"),
    # A value is redrawn once, then clamped.
    Fault("gives_up_and_clamps", TRUNCATED, "float32", "RANGE-PILEUP"),
    # `to` itself is drawn.
    Fault("includes_to", "random", "int64", "RANGE-SUPPORT"),
    # `to - 1` is never drawn.
    Fault("misses_last", "random", "int64", "RANGE-ENDS"),
    # The range starts at 0.
    Fault("from_ignored", "random", "int32", "RANGE-SUPPORT"),
    # A real number is rounded to nearest, so each end gets half its share.
    Fault("ends_half_weight", "random", "int32", "DIST-LAW"),
    # A word is reduced modulo the range: 32 bits where they cover it, else 64.
    Fault("modulo_bias", "random", "int64", "DIST-LAW"),
    # Float tensors get real numbers.
    Fault("not_whole", "random", "float32", "RANGE-SUPPORT"),
    # A range that the dtype cannot hold wraps around.
    Fault("range_wraps", "random", "int32", "RANGE-DTYPE"),
    # A 24-bit uniform is scaled, so a wide range has gaps.
    Fault("scaled_float", "random", "int64", "DIST-PRECISION"),
    # Values are stored in pairs, and an odd one out is left.
    Fault("odd_tail_unwritten", GAUSSIAN, "float32", "CONTRACT-WRITTEN"),
    # The loop stops one short.
    Fault("last_unwritten", INPLACE, "float32", "CONTRACT-WRITTEN"),
    # Nothing past 65,536 elements is written.
    Fault("large_unwritten", INPLACE, "float32", "CONTRACT-WRITTEN"),
    # Above 1,024 elements, the last partial tile of 256 is left.
    Fault("partial_tile_unwritten", INPLACE, "float32", "CONTRACT-WRITTEN"),
    # The count of elements is the product of two axes.
    Fault("two_axes_written", INPLACE, "float32", "CONTRACT-WRITTEN"),
    # A negative std is taken as positive.
    Fault("negative_std_accepted", GAUSSIAN, "float32", "CONTRACT-INVALID", "advisory"),
    # The result is left one-dimensional.
    Fault("shape_flattened", GAUSSIAN, "float32", "CONTRACT-SHAPE"),
    # It computes x * 0 + noise, so NaN and inf survive.
    Fault("reads_old_contents", INPLACE, "float32", "ALIAS-OVERWRITE"),
    # The loop runs one too far.
    Fault("writes_one_past_end", INPLACE, "float32", "ALIAS-OUTSIDE"),
    # The count is rounded up to a multiple of 16.
    Fault("writes_whole_vectors", INPLACE, "float32", "ALIAS-OUTSIDE"),
    # Above 1,024 elements, whole tiles of 256 are written, past the end of the result's memory.
    Fault("overruns_allocation", GAUSSIAN, "float32", "ALIAS-FRESH"),
    # A result takes the memory of the last one of its shape.
    Fault("output_buffer_reused", GAUSSIAN, "float32", "ALIAS-FRESH"),
    # The axes' lengths change places, and the values do not, forward or backward.
    Fault("transpose_reshapes", "transpose", "float32", "ALIAS-TRANSPOSE GRAD-TRANSPOSE"),
    # A slice is written at the start of its base.
    Fault("view_offset_ignored", INPLACE, "float32", "ALIAS-OUTSIDE"),
    # The tensor gets new memory, and its views keep the old.
    Fault("allocates_new_memory", INPLACE, "float32", "ALIAS-SAME ALIAS-VIEW"),
    # The first element of the upstream gradient stands in for all.
    Fault("dropout_gradient_first_upstream", "dropout", "float32", "GRAD-VALUE"),
    # A negative upstream gradient passes as it is.
    Fault("rrelu_gradient_tests_upstream", "rrelu", "float32", "GRAD-VALUE"),
    # The backward kernel ignores `axis`.
    Fault("gumbel_gradient_on_last_axis", "gumbel_softmax", "float32", "GRAD-VALUE"),
    # One block of threads reads a row, and sees its first 4,096 logits.
    Fault("gumbel_long_rows_cut", "gumbel_softmax", "float32", "DIST-SWEEP"),
    # Two items are sorted by keys of five bits, and a tie leaves them in order.
    Fault("pair_by_five_bit_keys", "randperm", "float32", "DIST-PERMUTATION"),
    # Only a count over 4σ above the mean takes a word of the next call.
    Fault("poisson_far_counts_take_next_words", "poisson", "float32", "INDEP-OPS"),
    # Rows past a grid's 65,535 take the next call's words.
    Fault("multinomial_late_rows_unreserved", "multinomial", "float32", "INDEP-OPS"),
    # The first count stands in for all.
    Fault("binomial_first_count", "binomial", "float32", "DIST-SWEEP"),
    # The probability is read again only when the count changes.
    Fault("binomial_stale_chance", "binomial", "float32", "DIST-SWEEP"),
    # The weight at the end of each block of 256 goes to the category before it.
    Fault("multinomial_loses_block_ends", "multinomial", "float32", "DIST-HARD DIST-SWEEP"),
    # From a rate of 4,000, a rounded normal stands in.
    Fault("poisson_normal_when_large", "poisson", "float32", "DIST-HARD"),
    # A stable sort of 24-bit keys, whose ties keep their order.
    Fault("shuffle_by_short_keys", "randperm", "int64", "DIST-PERMUTATION"),
    # Each uniform is the sum of those 24 and 55 before it.
    Fault("exponential_lagged_fibonacci", "exponential", "float32", "INDEP-SERIES"),
    # Two values come from one word, the second after a rotation by 16 bits.
    Fault("randint_rotates_its_word", "randint", "int64", "INDEP-SERIES"),
    # Each block of 1,024 has the right mean exactly.
    Fault("exponential_blocks_evened", "exponential", "float32", "INDEP-SERIES"),
    # With an odd number of categories, a row's first gamma is the last one of the row before.
    Fault("dirichlet_rows_share_a_gamma", "dirichlet", "float32", "INDEP-AXES"),
    # Without replacement, a row of over 1,024 categories gets 16 picks at most from each 256.
    Fault("multinomial_few_picks_a_tile", "multinomial", "float32", "DIST-SWEEP"),
    # With three axes or more, the second half of a tensor takes the next call's words.
    Fault("exponential_batch_unreserved", "exponential", "float32", "INDEP-OPS"),
    # Past 128 categories, each half of a row is normalised alone.
    Fault("dirichlet_halves_apart", "dirichlet", "float32", "DIST-SWEEP"),
    # What a row has past its last multiple of 32 repeats the 32 values before it.
    Fault("exponential_row_tail_repeats", "exponential", "float32", "INDEP-AXES"),
    # What a call has past its last multiple of 1,024 takes the next call's words.
    Fault("exponential_last_tile_unreserved", "exponential", "float32", "INDEP-OPS"),
    # The words are xorshift32's.
    Fault("uniform_xorshift", "uniform", "float32", "INDEP-SERIES"),
    # The first row of concentrations stands in for all.
    Fault("dirichlet_first_row", "dirichlet", "float32", "DIST-SWEEP"),
    # The first two rows of weights take turns.
    Fault("multinomial_two_rows", "multinomial", "float32", "DIST-SWEEP"),
    # Below a rate of 64, a loop counts arrivals and stops at 64.
    Fault("poisson_loop_capped", "poisson", "float32", "DIST-SWEEP"),
    # The rate is rounded up to a multiple of 1/2, unless it is tiny.
    Fault("exponential_rate_in_halves", "exponential", "float32", "DIST-SWEEP"),
    # A guard against log(0) keeps p to 0.99.
    Fault("binomial_chance_clamped", "binomial", "float32", "DIST-SWEEP"),
    # Past 8 categories, the sum leaves out those after the last vector of 8.
    Fault("dirichlet_sums_whole_vectors", "dirichlet", "float32", "DIST-SHAPES"),
    # The spread is 10% too wide in calls of 2^10 to 2^16 values.
    Fault("middle_sizes_too_wide", GAUSSIAN, "float32", "DIST-SHAPES"),
    # The rate is doubled unless the last axis is a multiple of 8.
    Fault("exponential_ragged_rows", "exponential", "float32", "DIST-SHAPES"),
    # The upstream gradient is copied.
    Fault("gradient_passes_through", INPLACE, "float32", "GRAD-ZERO"),
    # The gradient is upstream * 0, so NaN and inf come through.
    Fault("gradient_times_zero", INPLACE, "float32", "GRAD-ZERO"),
    # The upstream gradient is zeroed too.
    Fault("gradient_zeroes_upstream", INPLACE, "float32", "GRAD-BRANCH"),
    # Only the real part of the gradient is zeroed.
    Fault("gradient_imaginary_left", INPLACE, "complex64", "GRAD-ZERO"),
    # The gradient is allocated and never written; new memory holds junk.
    Fault("gradient_unwritten", INPLACE, "float32", "GRAD-ZERO"),
    # The upstream gradient is copied.
    Fault("random_gradient_passes_through", "random", "float32", "GRAD-ZERO"),
    # One value in 100,000 is NaN.
    Fault("rare_nan", GAUSSIAN, "float32", "DIST-FINITE"),
    # One value in 100,000 is infinite.
    Fault("rare_inf", TRUNCATED, "float32", "DIST-FINITE"),
    # One value in 2^22 is infinite, as from the logarithm of a uniform that can be 0.
    Fault("log_of_zero", GAUSSIAN, "float32", "DIST-FINITE"),
    # One value in 300,000 is a distant bound, which is excused in Paddle's own kernels alone.
    Fault("rare_bound", TRUNCATED, "float32", "DIST-EXTREMES"),
    # One value in 100,000 lies 13 std out, as from a guarded log(0).
    Fault("rare_outlier", GAUSSIAN, "float32", "DIST-EXTREMES"),
    # One value in 100,000 is exactly 0.
    Fault("rare_zero", GAUSSIAN, "float32", "DIST-TIES"),
    # The kernel is not registered, so Paddle runs the CPU's.
    Fault("kernel_missing", TRUNCATED, "float32", "DISPATCH-DEVICE"),
    # The kernel is registered for every dtype but float32.
    Fault("float32_kernel_missing", GAUSSIAN, "float32", "DISPATCH-DEVICE"),
    # The kernel is registered as `gaussian_inpalce`.
    Fault("kernel_misspelt", INPLACE, "float32", "CONTRACT-REGISTERED"),
    # The backward kernel is not registered.
    Fault("backward_kernel_missing", INPLACE, "float32", "DISPATCH-DEVICE"),
    # The backward kernel is registered as `gaussian_inpalce_grad`.
    Fault("backward_kernel_misspelt", INPLACE, "float32", "CONTRACT-REGISTERED"),
    # The kernel calls another that the device lacks, so no case could judge it.
    Fault("helper_missing", TRUNCATED, "float32", "DISPATCH-DEVICE"),
    # There is a random kernel that the catalog does not know.
    Fault("unknown_random_kernel", "randint", "int64", "CONTRACT-COVERAGE", "advisory"),
    # Every call of gaussian writes through a null pointer.
    Fault("segfault", GAUSSIAN, "float32", "DIST-LAW", "crashed"),
    # Every call aborts.
    Fault("aborts", TRUNCATED, "float32", "DIST-LAW", "crashed"),
    # Every call throws a standard C++ exception.
    Fault("throws", INPLACE, "float32", "DIST-LAW", "crashed"),
    # Every call ends the process with status 0.
    Fault("exits_zero", "random", "int64", "DIST-LAW", "crashed"),
    # No call returns.
    Fault("hangs", TRUNCATED, "float32", "DIST-LAW", "timed-out"),
    # The same, in the kernel that other ops are compared with.
    Fault("gaussian_hangs", GAUSSIAN, "float32", "DIST-LAW", "timed-out"),
    # Only a tensor with no elements segfaults.
    Fault("crashes_on_empty", GAUSSIAN, "float32", "CONTRACT-SHAPE", "crashed"),
    # Nothing stops a value from rounding up to max.
    Fault("uniform_hits_max", "uniform", "bfloat16", "RANGE-OPEN", "advisory"),
    # It computes min + max * u.
    Fault("uniform_max_as_width", "uniform", "float32", "DIST-LAW"),
    # The bounds pass through float32.
    Fault("uniform_bounds_narrowed", "uniform", "float64", "DIST-PARAMETERS"),
    # The result is also written over the probabilities.
    Fault("bernoulli_overwrites_input", "bernoulli", "float32", "ALIAS-FRESH"),
    # p is rounded down to a multiple of 1/64.
    Fault("bernoulli_quantised", "bernoulli", "float32", "DIST-LAW"),
    # A 12-bit uniform is compared with <=, so p = 0 sometimes gives 1.
    Fault("bernoulli_zero_fires", "bernoulli", "float32", "RANGE-SUPPORT"),
    # `high` itself is drawn.
    Fault("randint_includes_high", "randint", "int64", "RANGE-SUPPORT"),
    # Each element is swapped with any other.
    Fault("naive_shuffle", "randperm", "int64", "DIST-PERMUTATION"),
    # No element is swapped with itself, so only cycles come out.
    Fault("sattolo_shuffle", "randperm", "int64", "DIST-PERMUTATION"),
    # A rounded normal stands in at every rate.
    Fault("poisson_as_normal", "poisson", "float32", "DIST-LAW"),
    # The rate is capped at 2^31.
    Fault("poisson_rate_capped", "poisson", "float64", "DIST-HARD"),
    # It multiplies by the rate instead of dividing.
    Fault("exponential_rate_as_scale", "exponential", "float32", "DIST-LAW"),
    # A guard against log(0) gives every category some weight.
    Fault("multinomial_picks_zero_weight", "multinomial", "float32", "RANGE-SUPPORT"),
    # `replacement=False` is ignored.
    Fault("multinomial_repeats", "multinomial", "float32", "RANGE-STRUCTURE"),
    # Kept values are not divided by 1 - p.
    Fault("dropout_unscaled", "dropout", "float32", "RANGE-STRUCTURE"),
    # The call count is private, so a restored state gives another mask.
    Fault("dropout_private_counter", "dropout", "float32", "GRAPH-RECOMPUTE"),
    # Every call has one key.
    Fault("dropout_never_advances", "dropout", "float32", "SEED-ADVANCE"),
    # The global generator stands in for `seed`.
    Fault("dropout_ignores_fix_seed", "dropout_fix_seed", "float32", "SEED-OP"),
    # The same, for `seed_tensor`.
    Fault("dropout_ignores_seed_tensor", "dropout_seed_tensor", "float32", "SEED-OP"),
    # Each query of each head starts the stream again.
    Fault("attention_rows_share_a_mask", "flash_attn", "float16", "INDEP-LAG"),
    # Every call has one key.
    Fault("attention_never_advances", "flash_attn", "bfloat16", "SEED-ADVANCE SEED-RESEED"),
    # Kept weights are not divided by 1 - p.
    Fault("attention_unscaled", "flash_attn", "float16", "RANGE-STRUCTURE"),
    # `is_test` is ignored.
    Fault(
        "attention_drops_in_inference", "flash_attn_varlen_qkvpacked", "float16", "RANGE-STRUCTURE"
    ),
    # The rate is taken for the chance to keep.
    Fault("fused_norm_keeps_with_p", NORM, "float32", "DIST-LAW"),
    # Every token may be drawn.
    Fault("top_p_ignored", "top_p_sampling", "float32", "DIST-LAW"),
    # The first row's top p stands in for all.
    Fault("top_p_of_first_row", "top_p_sampling", "float32", "DIST-LAW"),
    # The seed is always 0.
    Fault("top_p_fixed_seed", "top_p_sampling", "float32", "SEED-ADVANCE SEED-BITS"),
    # Every call gives the same values.
    Fault("randint_never_advances", "randint", "int64", "SEED-ADVANCE"),
    # The backward kernel draws a mask of its own.
    Fault("dropout_mask_redrawn", "dropout", "float32", "GRAD-MASK"),
]

# The faults that are one of the common mistakes, by the kind that their diagnosis must have.
MISTAKES = {
    "not-advanced": "never_advances attention_never_advances dropout_never_advances "
    "randint_never_advances top_p_fixed_seed",
    "seed-ignored": "first_seed_only seed_cached global_generator_ignored constant_seed "
    "op_seed_ignored seed_mixed_with_time dropout_ignores_fix_seed dropout_ignores_seed_tensor",
    "unwritten-tail": "odd_tail_unwritten last_unwritten large_unwritten partial_tile_unwritten "
    "two_axes_written",
    "period": "repeated_blocks repeated_halves repeated_past_four_million call_counter_wraps "
    "coin_alternates attention_rows_share_a_mask",
    "overlap": "calls_overlap calls_shifted_by_one",
    "std-as-variance": "std_as_variance",
    "scale": "std_too_wide half_std_too_wide complex_variance_not_halved middle_sizes_too_wide "
    "exponential_rate_as_scale uniform_max_as_width",
    "shift": "mean_ignored mean_loses_sign mean_shifted",
    "modulo-bias": "modulo_bias",
    "precision": "double_via_float float_via_half float_via_bfloat truncated_double_via_float "
    "sixteen_bit_uniforms coarse_angle coarse_pair_radius exponential_coarse_when_slow "
    "uniform_coarse_when_negative",
    "clipped-tail": "clipped_at_four_sigma coarse_radius",
    "missing": "kernel_missing float32_kernel_missing kernel_misspelt backward_kernel_missing "
    "backward_kernel_misspelt",
    "crashed": "segfault aborts throws exits_zero crashes_on_empty",
    "timed-out": "hangs gaussian_hangs",
}

RARE_FAULTS: list[Fault] = [
    # One value in 10^6 is stuck, which shows at the full tier.
    Fault("uniform_seldom_stuck", "uniform", "float32", "DIST-TIES"),
    Fault("exponential_seldom_stuck", "exponential", "float64", "DIST-TIES"),
    Fault("randint_seldom_stuck", "randint", "int64", "DIST-TIES"),
    # One value in 200,000 is stuck, in the algorithm for small rates alone.
    Fault("exponential_stuck_when_slow", "exponential", "float32", "DIST-TIES"),
    # One value in 10^7 is stuck, which shows at the deep tier.
    Fault("uniform_hardly_ever_stuck", "uniform", "float64", "DIST-TIES"),
]


class Mishap(NamedTuple):
    """A fault that no requirement names. It has a test of its own."""

    name: str
    op: str


# Kernels that cases only use on the way. The device has each only while its fault is chosen.
HELPER_FAULTS: list[Mishap] = [
    # Every call raises.
    Mishap("concat_raises", "concat"),
    # The first input stands in for all the others.
    Mishap("concat_repeats_first", "concat"),
    # Every call writes through a null pointer.
    Mishap("concat_segfaults", "concat"),
    # Every call raises.
    Mishap("multiply_raises", "multiply"),
    # The value is 1 too high.
    Mishap("full_wrong_value", "full"),
]

# What can happen to a kernel process. plugin/trap.h says how ZOO_TRAP chooses the kind of trap.
PROCESS_FAULTS: list[Mishap] = [
    # A negative std traps, in place too.
    Mishap("traps_on_invalid", GAUSSIAN),
    # A tensor with no elements traps.
    Mishap("traps_on_empty", GAUSSIAN),
    # The same, and then the kernel asks for a helper that the device lacks.
    Mishap("traps_without_helper", GAUSSIAN),
    # Every call traps.
    Mishap("always_traps", GAUSSIAN),
    # Every call traps, except in the process whose id is in ZOO_FIRST.
    Mishap("traps_in_second_process", GAUSSIAN),
    # Every call raises, and leaves the device working.
    Mishap("always_raises", GAUSSIAN),
    # Every call raises ResourceExhausted, however much memory is free.
    Mishap("claims_no_memory", GAUSSIAN),
    # Every call ends the process with _exit(0), which runs no exit handler.
    Mishap("exits_at_once", GAUSSIAN),
    # During a call with no elements, another process sends SIGKILL, or the signal in ZOO_SIGNAL.
    Mishap("killed_from_outside", GAUSSIAN),
    # uniform is Paddle's CPU kernel, run on the host.
    Mishap("copies_cpu_code", "host_uniform"),
    # Asking for the properties of card 0 aborts.
    Mishap("first_card_dies", ""),
    # Other users have left no block of 1 MiB free on the card.
    Mishap("card_is_full", ""),
]
