/* The digests that spare verification its copies, on the first Vulkan device. */
#include <stdlib.h>

#include "base/random.h"
#include "device/device.h"
#include "mesa.h"
#include "unit.h"

/* Enough for several groups, and no multiple of one. */
enum { WORDS = 30011, BYTES = 4 * WORDS, ROOM = 2 * BYTES + 1024 };

static uint64_t digest_of(device *card, const device_span *spans, size_t count) {
    error_text error;
    uint64_t digest = 0;
    assert_true(card->backend->digest(card, spans, count, &digest, &error));
    return digest;
}

static void put(device *card, device_span to, const uint32_t *words) {
    error_text error;
    assert_true(card->backend->upload(card, to, words, &error));
}

static void check_digests(device *card, device_memory *memory, uint32_t *words) {
    device_span spans[] = {{memory, 4, BYTES}, {memory, BYTES + 520, BYTES}};
    put(card, spans[0], words);
    put(card, spans[1], words);
    uint64_t plain = digest_of(card, spans, 1);
    assert_int_equal(digest_of(card, spans + 1, 1), plain);

    const size_t places[] = {0, 127, 128, 8192, WORDS - 1};
    for (size_t i = 0; i < KG_COUNT(places); i++) {
        uint32_t flipped = words[places[i]] ^ UINT32_C(1) << (7 * i);
        put(card, (device_span){memory, spans[1].offset + 4 * places[i], 4}, &flipped);
        assert_int_not_equal(digest_of(card, spans + 1, 1), plain);
        assert_int_not_equal(digest_of(card, spans, 2),
                             digest_of(card, (device_span[]){spans[1], spans[0]}, 2));
        put(card, spans[1], words);
    }

    put(card, (device_span){memory, 0, 4}, words);
    put(card, (device_span){memory, 4 + BYTES, 4}, words);
    assert_int_equal(digest_of(card, spans, 1), plain);
    put(card, (device_span){memory, 4, 8}, (uint32_t[]){words[1], words[0]});
    assert_int_not_equal(digest_of(card, spans, 1), plain);
}

TEST(a_digest_goes_by_the_words_of_its_spans_and_their_order_alone) {
    error_text error;
    device *card = device_open("vulkan:0", (device_options){0}, &error);
    if (!card)
        fail_msg("%s", error.text);
    uint32_t *words = allocate(WORDS, sizeof *words);
    for (size_t i = 0; i < WORDS; i++)
        words[i] = (uint32_t)random_at(1, i);
    device_memory *memory = card->backend->allocate(card, 0, ROOM, &error);
    assert_non_null(memory);
    check_digests(card, memory, words);
    card->backend->release(card, memory);
    device_close(card);
    free(words);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_digest_goes_by_the_words_of_its_spans_and_their_order_alone)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
