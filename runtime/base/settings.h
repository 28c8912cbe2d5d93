/* Reading TIDEWAY_* settings. One that is unset or blank leaves the value as it is. */
#ifndef TDW_BASE_SETTINGS_H
#define TDW_BASE_SETTINGS_H

#include "base/error.h"

tdw_status tdw_setting_integer(const char *name, int32_t lowest, int32_t highest, int32_t *value);

/* A positive number, perhaps followed by K, M or G for a power of 1024. */
tdw_status tdw_setting_bytes(const char *name, int64_t *value);

tdw_status tdw_setting_seconds(const char *name, double *value);

/* The value is the index of the word in `choices`, which ends with NULL. Case does not matter. */
tdw_status tdw_setting_choice(const char *name, const char *const *choices, int *value);

#endif
