// Reads bytes of the weights from an even offset, by the aligned loads that cover them. They are
// shifted into place only when they are used, so that a fetch waits for nothing.
layout(constant_id = 11) const uint LOAD_WORDS = 1; // 1, 2 or 4; the buffer is whole loads
const uint LOAD_BYTES = 4 * LOAD_WORDS;
const uint SPAN_WORDS = 12; // the compiler drops the loads of those that nothing reads

struct Span {
    uint words[SPAN_WORDS];
    uint at;
};

uvec4 load_words(uint load) {
    if (LOAD_WORDS == 4)
        return weight_chunks[load];
    return LOAD_WORDS == 2 ? weight_pairs[load].xyxy : uvec4(weight_words[load]);
}

Span fetch_span(uint at, uint bytes) {
    Span span;
    span.at = at;
    [[unroll]] for (uint i = 0; i < SPAN_WORDS / LOAD_WORDS; i++) {
        uvec4 words = load_words(i * LOAD_BYTES < bytes ? at / LOAD_BYTES + i
                                                        : (at + bytes - 1) / LOAD_BYTES);
        [[unroll]] for (uint j = 0; j < LOAD_WORDS; j++) {
            span.words[i * LOAD_WORDS + j] = words[j];
        }
    }
    return span;
}

// Counted from the word that holds the first byte.
uint span_word(Span span, uint word) {
    bool skips_pair = LOAD_WORDS > 2 && (span.at & 8) != 0;
    uint here = skips_pair ? span.words[word + 2] : span.words[word];
    uint after = skips_pair ? span.words[word + 3] : span.words[word + 1];
    return LOAD_WORDS > 1 && (span.at & 4) != 0 ? after : here;
}

uvec4 span_words(Span span, uint first) {
    return uvec4(span_word(span, first), span_word(span, first + 1), span_word(span, first + 2),
                 span_word(span, first + 3));
}

// 16 bytes, from an even offset in the span.
uvec4 span_chunk(Span span, uint offset) {
    uvec4 words = span_words(span, offset / 4);
    uvec4 later = span_words(span, offset / 4 + 1);
    uvec4 whole = offset % 4 == 0 ? words : later;
    return (span.at & 2) == offset % 4 ? whole : words >> 16 | later << 16;
}
