#include "base/encoding.h"

#include <iconv.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* By the byte-order mark, or by the zero byte in a first character that is ASCII. */
static const char *wide_encoding(const text_buffer *contents) {
    const unsigned char *bytes = (const unsigned char *)contents->data;
    if (contents->length < 2)
        return NULL;
    if (contents->length >= 4 && !memcmp(bytes, "\xff\xfe\0\0", 4))
        return "UTF-32LE";
    if (contents->length >= 4 && !memcmp(bytes, "\0\0\xfe\xff", 4))
        return "UTF-32BE";
    if ((bytes[0] == 0xff && bytes[1] == 0xfe) || (bytes[0] && !bytes[1]))
        return "UTF-16LE";
    if ((bytes[0] == 0xfe && bytes[1] == 0xff) || (!bytes[0] && bytes[1]))
        return "UTF-16BE";
    return NULL;
}

static bool convert(text_buffer *contents, const char *encoding, error_text *error) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return FAIL(error, "this system cannot read %s; save the file as UTF-8", encoding);
    size_t capacity = 2 * contents->length + 1;
    char *converted = allocate(capacity, 1);
    char *from = contents->data;
    char *to = converted;
    size_t unread = contents->length;
    size_t room = capacity - 1;
    bool ok = iconv(converter, &from, &unread, &to, &room) != (size_t)-1;
    iconv_close(converter);
    free(contents->data);
    *contents = (text_buffer){converted, (size_t)(to - converted), capacity};
    return ok || FAIL(error, "not valid %s text", encoding);
}

/* The length of the UTF-8 character at `at`, or 0 if there is none (Unicode, table 3-7). */
static size_t character_length(const unsigned char *at) {
    if (at[0] < 0x80)
        return 1;
    if (at[0] < 0xc2 || at[0] > 0xf4)
        return 0;
    size_t length = 2 + (at[0] >= 0xe0) + (at[0] >= 0xf0);
    for (size_t i = 1; i < length; i++)
        if ((at[i] & 0xc0) != 0x80)
            return 0;
    bool overlong = (at[0] == 0xe0 && at[1] < 0xa0) || (at[0] == 0xf0 && at[1] < 0x90);
    bool no_character = (at[0] == 0xed && at[1] > 0x9f) || (at[0] == 0xf4 && at[1] > 0x8f);
    return overlong || no_character ? 0 : length;
}

/* The five bytes that Windows-1252 leaves undefined give the replacement character. */
static void add_western_byte(text_buffer *text, iconv_t converter, char byte) {
    char character[4];
    char *from = &byte;
    char *to = character;
    size_t unread = 1;
    size_t room = sizeof character;
    if ((intptr_t)converter != -1 && iconv(converter, &from, &unread, &to, &room) != (size_t)-1)
        text_add_bytes(text, character, sizeof character - room);
    else
        text_add(text, "\xef\xbf\xbd");
}

/* Eight bytes at a time, since result files are large and nearly all ASCII. */
static const char *past_ascii(const char *at, const char *end) {
    for (uint64_t word; (size_t)(end - at) >= sizeof word; at += sizeof word) {
        memcpy(&word, at, sizeof word);
        if (word & UINT64_C(0x8080808080808080))
            break;
    }
    while (at < end && (unsigned char)*at < 0x80)
        at++;
    return at;
}

static size_t valid_length(const char *text, const char *end) {
    const char *at = text;
    for (size_t length = 1; length; at += length) {
        at = past_ascii(at, end);
        length = at < end ? character_length((const unsigned char *)at) : 0;
    }
    return (size_t)(at - text);
}

/* Byte by byte, so that one torn character in a log leaves the rest of it as it was. */
static void convert_stray_bytes(text_buffer *contents) {
    const char *at = text_view(contents);
    const char *end = at + contents->length;
    if (valid_length(at, end) == contents->length)
        return;
    iconv_t converter = iconv_open("UTF-8", "WINDOWS-1252");
    text_buffer converted = {0};
    while (*at) {
        size_t length = valid_length(at, end);
        text_add_bytes(&converted, at, length);
        at += length;
        if (*at)
            add_western_byte(&converted, converter, *at++);
    }
    if ((intptr_t)converter != -1)
        iconv_close(converter);
    free(contents->data);
    *contents = converted;
}

size_t line_number(const char *text, const char *place) {
    size_t number = 1;
    for (; text < place; text++)
        number += *text == '\n';
    return number;
}

bool encoding_to_utf8(text_buffer *contents, error_text *error) {
    const char *encoding = wide_encoding(contents);
    if (encoding && !convert(contents, encoding, error))
        return false;
    const char *text = text_view(contents);
    if (strlen(text) != contents->length)
        return FAIL(error, "not a text file: it holds a zero byte, in line %zu",
                    line_number(text, text + strlen(text)));
    if (text_starts_with(text, "\xef\xbb\xbf")) {
        contents->length -= 3;
        memmove(contents->data, contents->data + 3, contents->length + 1);
    }
    convert_stray_bytes(contents);
    return true;
}
