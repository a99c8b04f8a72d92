#include "store/names.h"

#include "unit.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static uint32_t intern_number(int number, int width)
{
    char name[NAMES_MAX_LENGTH + 1];
    snprintf(name, sizeof name, "%0*d", width, number);
    return names_intern(name);
}

TEST(nothing_has_the_id_zero)
{
    ck_assert_uint_eq(names_intern(NULL), 0);
    ck_assert_uint_eq(names_intern(""), 0);
    ck_assert_uint_eq(names_last_id(), 0);
    ck_assert_ptr_null(names_text(0));
    ck_assert_ptr_null(names_text(1));
    ck_assert_ptr_null(names_text(UINT32_MAX));
}

TEST(a_name_goes_by_its_text_and_not_its_address)
{
    char buffer[] = "reader";
    uint32_t reader = names_intern(buffer);
    buffer[4] = '\0';
    uint32_t read = names_intern(buffer);

    ck_assert_uint_ne(reader, read);
    ck_assert_str_eq(names_text(reader), "reader");
    ck_assert_str_eq(names_text(read), "read");
    ck_assert_uint_eq(names_intern("reader"), reader);
    ck_assert_uint_eq(names_intern(names_text(read)), read);
    ck_assert_uint_eq(names_last_id(), 2);
}

// Names are compared a word at a time.
TEST(a_name_may_end_with_its_memory_and_differ_anywhere)
{
    static const char others[] = "\x81\x01";
    size_t page = (size_t)getpagesize();
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert_int_eq(mprotect(pages + page, page, PROT_NONE), 0);
    for (size_t length = 1; length < 30; length++) {
        char *name = memset(pages + page - 1 - length, 'a', length);
        for (size_t i = 0; i < length; i++) {
            for (size_t k = 0; k < sizeof others; k++) {
                ck_assert_str_eq(names_text(names_intern(name)), name);
                name[i] = others[k];
                ck_assert_pstr_eq(names_text(names_intern(name)), *name ? name : NULL);
                name[i] = 'a';
            }
        }
    }
}

TEST_LOOP(a_long_name_is_cut_between_characters, 5)
{
    static const char character[] = "\xf0\x9f\x94\xa5";
    size_t start = NAMES_MAX_LENGTH - (size_t)_i;
    char name[2 * NAMES_MAX_LENGTH] = {0};
    memset(name, 'x', sizeof name - 1);
    memcpy(name + start, character, sizeof character - 1);
    uint32_t id = names_intern(name);

    ck_assert_uint_eq(strlen(names_text(id)), _i == 4 ? NAMES_MAX_LENGTH : start);
    ck_assert_uint_eq(names_intern(name), id);
    ck_assert_uint_eq(names_intern(names_text(id)), id);
}

// Short names use up the ids, and long ones the room for text.
TEST_LOOP(a_full_table_keeps_its_names_and_pools_new_ones, 2)
{
    int width = _i ? NAMES_MAX_LENGTH : 1, kept = _i ? 1024 : NAMES_MAX_COUNT - 1;
    for (int round = 0; round < 2; round++)
        for (int i = 0; i < 2 * NAMES_MAX_COUNT; i++)
            ck_assert_int_eq(intern_number(i, width), i < kept ? i + 1 : NAMES_MAX_COUNT);
    ck_assert_str_eq(names_text(NAMES_MAX_COUNT), "[other]");
    ck_assert_uint_eq(names_last_id(), NAMES_MAX_COUNT);
}

enum {
    THREADS = 4,
    SHARED_NAMES = 2000,
};

static void *intern_all(void *ids)
{
    for (int i = 0; i < SHARED_NAMES; i++)
        ((uint32_t *)ids)[i] = intern_number(i, 1);
    return NULL;
}

TEST(threads_that_race_agree_on_every_id)
{
    static uint32_t ids[THREADS][SHARED_NAMES];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, intern_all, ids[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);

    for (int i = 1; i < THREADS; i++)
        ck_assert_mem_eq(ids[i], ids[0], sizeof ids[0]);
    for (int i = 0; i < SHARED_NAMES; i++)
        ck_assert_int_eq(strtol(names_text(ids[0][i]), NULL, 10), i);
}
