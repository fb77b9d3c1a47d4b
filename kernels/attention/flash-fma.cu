// FlashAttention without tensor cores, which `auto` falls back on: Turing's have no bf16, and its
// shared memory is too small for their tiles at the largest head. A warp takes four queries. Each
// lane scores one key of a tile, and then sums its own columns of V over all the tile's keys.
#include "launchers.cuh"
#include "merge.cuh"

namespace attention {
namespace {

constexpr int threads = 256;
constexpr int warp_rows = 4;
constexpr int block_rows = threads / 32 * warp_rows;
constexpr int block_keys = 32;

template <int Dim>
struct Staged {
    float2 queries[block_rows][Dim / 2];
    // Of K and then of V, in pairs. The odd pitch puts each lane's key in a bank of its own.
    uint32_t tile[block_keys][Dim / 2 + 1];
};

template <class T, int Dim>
struct Warp {
    static constexpr int pairs = Dim / 2;
    static constexpr int own_pairs = divide_up(pairs, 32);

    const Inputs<T> &in;
    Staged<Dim> &staged;
    size_t group;
    int block_row;
    int offset = threadIdx.x / 32 * warp_rows; // of the warp's rows in the block's
    float base[warp_rows];                     // the largest score so far, in units of log 2
    float total[warp_rows] = {};               // this lane's part of the weights' sum
    float2 sums[warp_rows][own_pairs] = {};

    // Calls store(row, pair, bits) for `count` rows, of which those from `valid` on are zeros.
    template <class Store>
    static __device__ void stage(const T *rows, int count, int valid, Store store) {
        __syncthreads();
        for (int i = threadIdx.x; i < count * pairs; i += threads)
            store(i / pairs, i % pairs,
                  i / pairs < valid ? __ldg(reinterpret_cast<const uint32_t *>(rows) + i) : 0);
        __syncthreads();
    }

    __device__ void stage_tile(const T *matrix, int key) {
        stage(matrix + (group * in.kv_len + key) * Dim, block_keys, in.kv_len - key,
              [&](int row, int pair, uint32_t bits) { staged.tile[row][pair] = bits; });
    }

    // Of the lane's key, in units of log 2.
    __device__ void score(float (&scores)[warp_rows], int key) const {
        float products[warp_rows] = {};
#pragma unroll 8
        for (int pair = 0; pair < pairs; pair++) {
            float2 k = unpack(T{}, staged.tile[lane_id()][pair]);
#pragma unroll
            for (int row = 0; row < warp_rows; row++) {
                float2 q = staged.queries[offset + row][pair];
                products[row] = fmaf(q.x, k.x, fmaf(q.y, k.y, products[row]));
            }
        }
#pragma unroll
        for (int row = 0; row < warp_rows; row++) {
            int position = (block_row + offset + row) % in.q_len;
            bool visible = key < in.key_end(position);
            size_t index = static_cast<size_t>(position) * in.kv_len + key;
            float bias = visible && in.bias ? static_cast<float>(in.bias[index]) : 0;
            float score = products[row] * (1 / sqrtf(Dim)) + bias;
            scores[row] = visible ? score * static_cast<float>(M_LOG2E) : -INFINITY;
        }
    }

    // Turns scores into weights, and brings what was summed before to their base.
    __device__ void soften(float (&scores)[warp_rows]) {
#pragma unroll
        for (int row = 0; row < warp_rows; row++) {
            float top = fmaxf(base[row], scores[row]);
            for (int distance = 16; distance > 0; distance /= 2)
                top = fmaxf(top, __shfl_xor_sync(~0u, top, distance));
            float decay = fast_exp2(base[row] - top);
            base[row] = top;
            scores[row] = fast_exp2(scores[row] - top);
            total[row] = total[row] * decay + scores[row];
#pragma unroll
            for (float2 &sum : sums[row])
                sum = {sum.x * decay, sum.y * decay};
        }
    }

    // A tile is summed apart first, so that a long row's sums are rounded seldom.
    __device__ void accumulate(const float (&weights)[warp_rows]) {
        float2 parts[warp_rows][own_pairs] = {};
#pragma unroll 4
        for (int key = 0; key < block_keys; key++) {
#pragma unroll
            for (int row = 0; row < warp_rows; row++) {
                float weight = __shfl_sync(~0u, weights[row], key);
#pragma unroll
                for (int i = 0; i < own_pairs; i++) {
                    float2 v = unpack(T{}, staged.tile[key][min(32 * i + lane_id(), pairs - 1)]);
                    parts[row][i].x += weight * v.x;
                    parts[row][i].y += weight * v.y;
                }
            }
        }
#pragma unroll
        for (int i = 0; i < warp_rows * own_pairs; i++) {
            sums[i / own_pairs][i % own_pairs].x += parts[i / own_pairs][i % own_pairs].x;
            sums[i / own_pairs][i % own_pairs].y += parts[i / own_pairs][i % own_pairs].y;
        }
    }

    // Takes in the key tiles from `begin` to `end`, as far as the block's rows can see them.
    __device__ void attend(int begin, int end) {
        int row_count = min(block_rows, in.rows - block_row);
        int end_key = min(key_range(in, block_row, row_count).end, end * block_keys);
#pragma unroll
        for (float &start : base)
            start = Softmax<Dim>::unset;
        stage(in.q + (group * in.rows + block_row) * Dim, block_rows, row_count,
              [&](int row, int pair, uint32_t bits) {
                  staged.queries[row][pair] = unpack(T{}, bits);
              });
        for (int key = begin * block_keys; key < end_key; key += block_keys) {
            float weights[warp_rows];
            stage_tile(in.k, key);
            if (offset < row_count) {
                score(weights, key + lane_id());
                soften(weights);
            }
            stage_tile(in.v, key);
            if (offset < row_count)
                accumulate(weights);
        }
    }

    // To `partials` if there are any, where the split's slots start at `first_slot`.
    __device__ void store(T *out, Partials partials, size_t first_slot) const {
#pragma unroll
        for (int row = 0; row < warp_rows && block_row + offset + row < in.rows; row++) {
            float sum = total[row];
            for (int distance = 16; distance > 0; distance /= 2)
                sum += __shfl_xor_sync(~0u, sum, distance);
            float scale = sum > 0 ? 1 / sum : 0;
            size_t slot = first_slot + group * in.rows + block_row + offset + row;
            if (partials.rows && lane_id() == 0)
                partials.log_sums[slot] = sum > 0 ? base[row] + __log2f(sum) : Softmax<Dim>::unset;
#pragma unroll
            for (int i = 0; i < own_pairs; i++) {
                int pair = 32 * i + lane_id();
                float2 result = {sums[row][i].x * scale, sums[row][i].y * scale};
                if (pair < pairs && partials.rows)
                    reinterpret_cast<float2 *>(partials.rows + slot * Dim)[pair] = result;
                else if (pair < pairs)
                    reinterpret_cast<uint32_t *>(out + slot * Dim)[pair] =
                        pack<T>(result.x, result.y);
            }
        }
    }
};

template <class T, int Dim>
__global__ __launch_bounds__(threads) void flash_fma(Inputs<T> in, T *out, Partials partials,
                                                     int tiles_per_group, int splits) {
#if __CUDA_ARCH__ < 800 // later cards' tensor cores take every case
    extern __shared__ uint4 staging_memory[];
    int split = blockIdx.x % splits;
    unsigned tile = blockIdx.x / splits;
    int64_t key_tiles = divide_up(in.kv_len, block_keys);
    Warp<T, Dim> warp = {in, *reinterpret_cast<Staged<Dim> *>(staging_memory),
                         tile / tiles_per_group,
                         static_cast<int>(tile % tiles_per_group) * block_rows};
    warp.attend(key_tiles * split / splits, key_tiles * (split + 1) / splits);
    warp.store(out, partials, static_cast<size_t>(split) * in.groups * in.rows);
#else
    __trap();
#endif
}

int splits_of(const kg_case *c) {
    constexpr int blocks_per_sm = 2;
    attention_shape shape = attention_shape_of(c);
    return choose_splits(shape.groups * divide_up(shape.rows, block_rows),
                         divide_up(shape.kv_len, block_keys),
                         blocks_per_sm * kg_target(c)->sm_count);
}

template <class T, int Dim>
struct Fma {
    static kg_status launch(kg_case *c) {
        Inputs<T> in(c);
        int tiles = divide_up(in.rows, block_rows);
        int splits = splits_of(c);
        kg_status status =
            launch_with_shared(c, flash_fma<T, Dim>, in.groups * tiles * splits, threads,
                               sizeof(Staged<Dim>), in, static_cast<T *>(kg_data(c, "out")),
                               splits > 1 ? partials_of(c) : Partials{}, tiles, splits);
        return status || splits == 1 ? status : launch_merge<T, Dim>(c, in, splits);
    }
};

} // namespace

kg_status plan_fma(kg_case *c) {
    if (loaded_code().architecture >= 80)
        return kg_skip(c, "with so little shared memory, this takes code for an earlier card");
    attention_shape shape = attention_shape_of(c);
    if (int splits = splits_of(c); splits > 1)
        reserve_partials(c, static_cast<size_t>(splits) * shape.groups * shape.rows);
    return KG_OK;
}

kg_status launch_fma(kg_case *c) {
    return launch_selected<Fma>(c);
}

} // namespace attention
