#include "interactive/screen.h"
#include "unit.h"

#include <string.h>

static const struct {
    const char *bytes;
    size_t taken;
    int key;
} keys[] = {
    {"qq", 1, 'q'},
    {"\033", 1, '\033'},
    {"\033[Aq", 3, SCREEN_KEY_UP},
    {"\033OB", 3, SCREEN_KEY_DOWN},
    {"\033[1;5Cq", 6, SCREEN_KEY_RIGHT},
    {"\033[15~q", 5, SCREEN_KEY_OTHER},
    {"\033OQ", 3, SCREEN_KEY_OTHER}, // F2, which must not quit
    {"\033[12", 4, SCREEN_KEY_OTHER},
};

TEST_LOOP(an_escape_sequence_is_one_key, sizeof keys / sizeof *keys)
{
    int key;
    ck_assert_uint_eq(screen_decode_key(keys[_i].bytes, strlen(keys[_i].bytes), &key),
                      keys[_i].taken);
    ck_assert_int_eq(key, keys[_i].key);
}
