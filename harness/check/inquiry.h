/* Asks about the neighbours of a failing case, and moves it to a smaller one that fails alike. */
#ifndef CHECK_INQUIRY_H
#define CHECK_INQUIRY_H

#include "check/explanation.h"
#include "check/space.h"

/* An explanation is paid for in effort, which stands for time but does not depend on the clock, so
 * that a seed gives the same one on every run. */
enum {
    EFFORT_TO_SHRINK = 400,
    EFFORT_TO_PROFILE = 200,
    EFFORT_OF_DELAYS = 3,
    EFFORT_OF_NEW_WORKER = 6,
    EFFORT_OF_NEW_CONTEXT = 25, /* for a new worker on a GPU */
    EFFORT_OF_CRASH = 15,
    EFFORT_OF_LARGE_CASE = 60,
    EFFORT_OF_TIMEOUT = 400,
};
enum { LARGE_CASE_BYTES = 500000000 };

typedef enum { FAILS_ALIKE, IS_RIGHT, TELLS_NOTHING } answer;

typedef struct {
    runner *device;
    const search_space *space;
    case_status status;
    int effort_left;
    int right_count; /* an SM count at which the failure must go on not showing; or -1 */
    int last_count;  /* of SMs */
    explanation found;
} inquiry;

double bytes_of(const result_case *entry);
int effort_of(const result_case *entry);
/* Whether asking about another SM count takes a new worker on a GPU, and so about a second. */
bool counts_are_dear(const inquiry *state);
/* It tells nothing once the effort is spent, or of a case outside the space. */
answer inquire(inquiry *state, check_case asked);
/* With no card's limits. */
check_case with_count(check_case from, int64_t count);
void shrink(inquiry *state);

#endif
