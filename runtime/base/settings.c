/* Strict parsing of settings from the environment. */
#include "base/settings.h"

#include "base/common.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *skip_space(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

static const char *setting(const char *name)
{
    const char *text = getenv(name);
    return text && *skip_space(text) ? skip_space(text) : NULL;
}

tdw_status tdw_setting_integer(const char *name, int32_t lowest, int32_t highest, int32_t *value)
{
    const char *text = setting(name);
    if (!text)
        return TDW_OK;
    char *end;
    long number = strtol(text, &end, 10);
    if (*skip_space(end) || number < lowest || number > highest)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s is \"%s\": give a whole number from %d to %d", name,
                        text, lowest, highest);
    *value = (int32_t)number;
    return TDW_OK;
}

static bool is_word(const char *text, const char *word)
{
    return strncasecmp(text, word, strlen(word)) == 0 && !*skip_space(text + strlen(word));
}

tdw_status tdw_setting_bytes(const char *name, int64_t *value)
{
    static const char *const units[][3] = {
        {"", "B", "bytes"}, {"K", "KB", "KiB"}, {"M", "MB", "MiB"}, {"G", "GB", "GiB"}};
    const char *text = setting(name);
    if (!text)
        return TDW_OK;
    char *end;
    int64_t number = strtoll(text, &end, 10);
    for (size_t power = 0; power < TDW_COUNT(units); power++)
        for (size_t k = 0; k < TDW_COUNT(units[power]); k++)
            if (is_word(skip_space(end), units[power][k]) && number > 0 &&
                number <= INT64_MAX >> 10 * power) {
                *value = number << 10 * power;
                return TDW_OK;
            }
    return tdw_fail(
        TDW_ERROR_ARGUMENT,
        "%s is \"%s\": give a whole number of bytes, or one with K, M or G, such as 64M", name,
        text);
}

tdw_status tdw_setting_seconds(const char *name, double *value)
{
    const char *text = setting(name);
    if (!text)
        return TDW_OK;
    /* The host program's locale may use a decimal comma. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return tdw_fail(TDW_ERROR_MEMORY, "out of memory while reading %s", name);
    char *end;
    double number = strtod_l(text, &end, plain);
    freelocale(plain);
    if (*skip_space(end) || !(number >= 0 && number <= 1e9))
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s is \"%s\": give a number of seconds, such as 30",
                        name, text);
    *value = number;
    return TDW_OK;
}

tdw_status tdw_setting_choice(const char *name, const char *const *choices, int *value)
{
    const char *text = setting(name);
    if (!text)
        return TDW_OK;
    char list[128] = "";
    for (int k = 0; choices[k]; k++) {
        size_t used = strlen(list);
        if (is_word(text, choices[k])) {
            *value = k;
            return TDW_OK;
        }
        const char *separator = k == 0 ? "" : choices[k + 1] ? ", " : " or ";
        snprintf(list + used, sizeof list - used, "%s%s", separator, choices[k]);
    }
    return tdw_fail(TDW_ERROR_ARGUMENT, "%s is \"%s\": give %s", name, text, list);
}
