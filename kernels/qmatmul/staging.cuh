// Brings units of weights into shared memory as they are. The copies are asynchronous, so the bytes
// in flight cost no registers. Before Ampere there is no cp.async, and a copy has landed by the
// time that it is started.
#pragma once

#include "code.cuh"
#include "decoders.cuh"

namespace qmatmul {

constexpr int line_bytes = 128;

// Starts to copy a piece. Only its first `bytes` are read, and the others become zeros. L2 fetches
// the Around bytes in which it lies.
template <int Around = 2 * line_bytes>
__device__ void copy_piece(void *to, const void *from, int bytes) {
#if __CUDA_ARCH__ >= 800
    uint32_t address = __cvta_generic_to_shared(to);
    asm volatile("cp.async.cg.shared.global.L2::%3B [%0], [%1], 16, %2;" ::"r"(address), "l"(from),
                 "r"(bytes), "n"(Around));
#else
    *static_cast<uint4 *>(to) =
        bytes == piece_bytes ? __ldg(static_cast<const uint4 *>(from)) : uint4{};
#pragma unroll 1
    for (int i = 0; i < bytes % piece_bytes; i++)
        static_cast<uint8_t *>(to)[i] = __ldg(static_cast<const uint8_t *>(from) + i);
#endif
}

// Closes a batch of the thread's copies, which may be empty.
__device__ inline void commit_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

// Afterwards all but the warp's last Pending batches have landed.
template <int Pending>
__device__ void await_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#endif
    __syncwarp();
}

// Units units of each of Rows rows, which belong to one warp.
template <class F, int Rows, int Units>
struct StagedWeights {
    static constexpr unsigned row_pieces =
        divide_up(Units * F::unit_bytes + F::most_shift, piece_bytes);
    // A copy is slower if it moves pieces to other places within their lines. So a long row is
    // staged at its own place within a line, and a short one only at its place within a piece.
    static constexpr unsigned grain = Units > 1 ? line_bytes : piece_bytes;
    static constexpr int grain_pieces = grain / piece_bytes;
    // With an odd number of pieces, eight short rows start in different banks. Short blocks are
    // shifted differently in each row, which no padding would put in order.
    static constexpr int pitch = Units > 1
                                     ? divide_up(row_pieces + F::is_shifted * (grain_pieces - 1),
                                                 grain_pieces) *
                                           grain_pieces
                                 : F::unit_bytes % piece_bytes ? row_pieces | 1
                                                               : row_pieces;
    alignas(piece_bytes) uint8_t rows[Rows][pitch * piece_bytes];

    // Where the unit that starts at byte `offset` of the weights lies in its staged row.
    static __device__ unsigned shift_at(unsigned offset) {
        return F::is_shifted ? offset % grain : 0;
    }

    // Rows past the last repeat it, and what lies past a row's end becomes zeros.
    __device__ void start_copy(const Inputs &in, int first_row, int first_unit) {
        int bytes_left = in.row_bytes - first_unit * F::unit_bytes;
        if constexpr (Units == 1) {
            copy_short_rows(in, first_row, first_unit, bytes_left);
        } else if (F::is_shifted && bytes_left >= Units * F::unit_bytes &&
                   first_row + Rows < in.m) {
            copy_long_rows<false>(in, first_row, first_unit, bytes_left);
        } else {
            copy_long_rows<true>(in, first_row, first_unit, bytes_left);
        }
    }

    // Of a piece that starts `bytes_left` before its row's end.
    static __device__ int bytes_within(int bytes_left) {
        return F::is_shifted    ? max(0, min(bytes_left, piece_bytes))
               : bytes_left > 0 ? piece_bytes
                                : 0;
    }

    // They share the turns, so that no lane is idle.
    __device__ void copy_short_rows(const Inputs &in, int first_row, int first_unit,
                                    int bytes_left) {
        constexpr unsigned pieces = Rows * row_pieces;
        int top_row = min(first_row, in.m - 1);
        const uint8_t *first = in.row(top_row) + first_unit * F::unit_bytes;
#pragma unroll
        for (int turn = 0; turn < divide_up(pieces, 32); turn++) {
            unsigned piece = 32 * turn + lane_id();
            int row = piece / row_pieces;
            int byte = (piece - row * row_pieces) * piece_bytes;
            unsigned offset = min(row, in.m - 1 - top_row) * in.row_bytes + byte;
            int shift = shift_at(reinterpret_cast<uintptr_t>(first) + offset);
            if (pieces % 32 == 0 || piece < pieces)
                copy_piece(&rows[row][byte], first + offset - shift,
                           F::is_shifted ? bytes_within(bytes_left + shift - byte) : piece_bytes);
        }
    }

    // One at a time, so that a lane's addresses differ by constants.
    template <bool MayEnd>
    __device__ void copy_long_rows(const Inputs &in, int first_row, int first_unit,
                                   int bytes_left) {
#pragma unroll
        for (int row = 0; row < Rows; row++) {
            const uint8_t *first =
                in.row(min(first_row + row, in.m - 1)) + first_unit * F::unit_bytes;
            int shift = shift_at(reinterpret_cast<uintptr_t>(first));
            int own = lane_id() * piece_bytes - shift % piece_bytes;
#pragma unroll
            for (int turn = 0; turn < divide_up(row_pieces, 32); turn++) {
                int byte = own + 32 * turn * piece_bytes;
                if (32 * turn + 32 <= row_pieces || 32 * turn + lane_id() < row_pieces)
                    copy_piece<line_bytes>(&rows[row][shift + byte], first + byte,
                                           MayEnd ? bytes_within(bytes_left - byte) : piece_bytes);
            }
        }
    }

    // Of unit number `unit` of staged row `row`, after start_copy(in, first_row, first_unit). With
    // short rows, only `first_row` modulo 8 matters.
    __device__ DecoderOf<F> decoder(const Inputs &in, int first_row, int first_unit, int row,
                                    int unit = 0) const {
        unsigned start =
            unit * F::unit_bytes + shift_at(static_cast<unsigned>(first_row + row) * in.row_bytes +
                                            first_unit * F::unit_bytes);
        unsigned skew = F::is_shifted ? start % 4 : 0;
        return {{rows[row] + (start - skew), skew}};
    }
};

} // namespace qmatmul
