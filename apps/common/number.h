/* Strict decimal numbers. Each function reads a prefix of a terminated string and returns its end,
 * or NULL if there is no number in range. The caller judges what follows. */
#ifndef APPS_NUMBER_H
#define APPS_NUMBER_H

#include <stdint.h>

/* An optional sign, then digits. */
const char *read_integer(const char *text, int64_t *value);

/* A finite number such as -1, .5 or 2.e-3, correctly rounded. Not hexadecimal, inf or nan. */
const char *read_real(const char *text, double *value);

#endif
