#include "worker/view.h"

#include <string.h>

#include "base/random.h"

/* An odd number of elements is aligned to nothing wider, and twice that only to a pair. */
static int64_t draw_gap(uint64_t draw) {
    static const int64_t gaps[] = {1, 1, 3, 2, 5, 4};
    return gaps[draw % KG_COUNT(gaps)];
}

/* Never one that leaves the start aligned for vectors. */
static int64_t draw_offset(uint64_t draw, int64_t element_bytes) {
    enum { VECTOR_BYTES = 16 };
    return draw_gap(draw) * element_bytes % VECTOR_BYTES ? draw_gap(draw) : 1;
}

/* Strides alone leave each row as aligned as it was. Against an unmapped end, the offset has the
 * last element meet it. */
void view_lay_out(case_buffer *buffer, provocation_set asked, uint64_t draw) {
    kg_buffer *view = &buffer->view;
    if (!(asked & buffer->views))
        return;
    bool has_offset = provokes(asked & buffer->views, PROVOKE_OFFSET_VIEWS);
    bool has_strides = provokes(asked & buffer->views, PROVOKE_STRIDED_VIEWS);
    int64_t size = element_of(view->type)->bits / 8;
    int64_t aligned = BUFFER_ALIGNMENT / size;
    int64_t reach = view->dims[view->dim_count - 1].size;
    for (int i = view->dim_count - 1; i-- > 0;) {
        int64_t gap = has_offset ? draw_gap(random_at(draw, (uint64_t)i)) : aligned;
        view->strides[i] = view->strides[i + 1] * view->dims[i + 1].size + has_strides * gap;
        reach += view->strides[i] * (view->dims[i].size - 1);
    }
    if (has_offset)
        view->offset = provokes(asked, PROVOKE_UNMAPPED_END) ? aligned - 1 - (reach - 1) % aligned
                                                             : draw_offset(draw, size);
    buffer->gap_bytes = (size_t)((view->offset + reach) * size) - view->bytes;
}

size_t view_row_bytes(const kg_buffer *view) {
    return element_offset(view->type, view->dims[view->dim_count - 1].size);
}

size_t view_row_start(const kg_buffer *view, size_t row) {
    int64_t element = view->offset;
    for (int i = view->dim_count - 1; i-- > 0; row /= (size_t)view->dims[i].size)
        element += (int64_t)row % view->dims[i].size * view->strides[i];
    return element_offset(view->type, element);
}

void view_scatter(const kg_buffer *view, const char *dense, char *image) {
    size_t bytes = view_row_bytes(view);
    for (size_t row = 0; row < view->bytes / bytes; row++)
        memcpy(image + view_row_start(view, row), dense + row * bytes, bytes);
}

void view_gather(const kg_buffer *view, const char *image, char *dense) {
    size_t bytes = view_row_bytes(view);
    for (size_t row = 0; row < view->bytes / bytes; row++)
        memcpy(dense + row * bytes, image + view_row_start(view, row), bytes);
}
