/* For tests that open one of Mesa's drivers, which keep allocations for the life of the process. */
#ifndef TESTS_MESA_H
#define TESTS_MESA_H

#include "kerngate.h"

KG_API const char *__lsan_default_options(void); /* NOLINT: the sanitizer's name for it */
const char *__lsan_default_options(void) {       /* NOLINT */
    return "detect_leaks=0";
}

#endif
