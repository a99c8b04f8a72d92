// Counts the words of a made-up text, and is slower than it need be: its hash table has too few
// buckets, so find_entry walks long chains. scripts/demo profiles it too.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    WORDS = 2000000,
    VOCABULARY = 20000,
    BUCKETS = 256,
    WORD_SIZE = 12
};

struct entry {
    struct entry *next;
    long count;
    char word[WORD_SIZE];
};

static struct entry *buckets[BUCKETS];
static struct entry entries[VOCABULARY];
static size_t entry_count;

static void make_word(uint64_t *seed, char *ret)
{
    *seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;
    snprintf(ret, WORD_SIZE, "w%u", (unsigned)(*seed >> 33) % VOCABULARY);
}

static uint32_t hash_word(const char *word)
{
    uint32_t hash = 2166136261U;
    for (; *word; word++)
        hash = (hash ^ (uint8_t)*word) * 16777619U;
    return hash;
}

static struct entry *find_entry(struct entry *chain, const char *word)
{
    for (struct entry *entry = chain; entry; entry = entry->next)
        if (strcmp(entry->word, word) == 0)
            return entry;
    return NULL;
}

static void count_word(const char *word)
{
    struct entry **bucket = &buckets[hash_word(word) % BUCKETS];
    struct entry *entry = find_entry(*bucket, word);
    if (!entry) {
        entry = &entries[entry_count++];
        memcpy(entry->word, word, WORD_SIZE);
        entry->next = *bucket;
        *bucket = entry;
    }
    entry->count++;
}

static int by_count(const void *a, const void *b)
{
    long left = ((const struct entry *)a)->count, right = ((const struct entry *)b)->count;
    return (left < right) - (left > right);
}

int main(void)
{
    uint64_t seed = 1;
    char word[WORD_SIZE] = "";
    for (int i = 0; i < WORDS; i++) {
        make_word(&seed, word);
        count_word(word);
    }
    qsort(entries, entry_count, sizeof *entries, by_count);
    printf("%d words, %zu distinct; the commonest is %s, %ld times\n", WORDS, entry_count,
           entries[0].word, entries[0].count);
    return 0;
}
