/* Collects the rows that readers find, and folds the repeats among them into cases. It also keeps
 * account of each file's lines, so that what no reader took can be looked at afterwards. */
#ifndef IMPORT_COLLECTOR_H
#define IMPORT_COLLECTOR_H

#include "base/index.h"
#include "import/devices.h"
#include "import/paste.h"
#include "import/row.h"

/* From the least known to the most. A line only ever moves down this list. */
typedef enum {
    LINE_LEFT,
    LINE_FOREIGN, /* it heads results in a format that is not read */
    LINE_RESULT,  /* a reader's, but log text may have run into it */
    LINE_SETTLED, /* a reader's from end to end */
} line_use;

typedef struct {
    unsigned char use;   /* a line_use */
    unsigned char title; /* tells what stands under "Before" from what stands under "After"; or 0 */
} line_mark;

/* Of the things that a file with no results can be refused with, from the weakest. */
typedef enum { CAUSE_NONE, CAUSE_NOTE, CAUSE_UNREAD, CAUSE_FAILURE, CAUSE_FOREIGN } cause_rank;

/* Zero is empty. */
typedef struct {
    const char *unit; /* of tables that name none; or null */
    run_context context;
    LIST(kept_row) rows;
    device_register devices;
    size_t device; /* of the rows that come next */
    size_t run;
    size_t note_count;
    size_t unread_count;
    string_index google_runs; /* what each printed, and whether as a table */

    /* Of the file that is being read. */
    const char *label;
    size_t line; /* that the next row or remark is about */
    LIST(line_mark) marks;
    size_t first_row; /* its position in `rows` */
    bool has_outcome; /* a row with a time, or a failure */
    bool has_broken_row;
    struct {
        const char *text; /* the first that is in no row; or null */
        size_t line;
        case_status status;
    } failure;
    const char *cause; /* why it may have neither; or null */
    cause_rank cause_rank;
} collector;

void collector_start_file(collector *found, const char *label);
/* After repeats_part. It gives the file's devices their ids. */
void collector_end_file(collector *found);
/* The rows that follow come from another process than those before. */
void collector_start_run(collector *found);
/* Selects the device of the rows that follow. */
bool collector_use_device(collector *found, const device_facts *device, error_text *error);
/* Adds a row from the current line. Fails, changing nothing, if it cannot be a measurement. */
bool collector_add(collector *found, const tool_row *row, error_text *error);

/* The mark of a line, from 1. It holds until the next call. */
line_mark *collector_mark(collector *found, size_t line);
void collector_take_line(collector *found, size_t line, line_use use);
/* Hands `read` each line that is not settled, with the current line set. A line that it fails on is
 * left out as a row of `tool`. */
bool collector_each_line(collector *found, const text_buffer *paste, const char *tool,
                         line_reader *read, void *state, error_text *error);

/* A note is for the user alone; what is unread also keeps a gate from passing. */
void collector_note(collector *found, cause_rank rank, const char *format, ...) PRINTF_LIKE(3, 4);
void collector_unread(collector *found, cause_rank rank, const char *format, ...) PRINTF_LIKE(3, 4);
/* Records that the row on the current line is unread, for the reason in `why`. False if the reason
 * is a limit on the whole input, which refuses it. */
bool collector_leave_out(collector *found, const char *tool, const error_text *why);
/* The results' time is the first that a file gives. */
void collector_set_time(collector *found, const char *time);

/* After the last file has ended. On failure `results` is left empty. */
bool collector_close(collector *found, result_set *results, error_text *error);
void collector_free(collector *found);

#endif
