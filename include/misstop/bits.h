/* A small set, passed by value: of columns, or of one profile's events. */
#ifndef MISSTOP_BITS_H
#define MISSTOP_BITS_H

#include <stdbool.h>
#include <stdint.h>

enum { BITS_WORDS = 4, BITS_MAX = BITS_WORDS * 64 };

struct bits {
    uint64_t words[BITS_WORDS];
};

static inline bool bits_has(struct bits set, int member)
{
    return (set.words[member / 64] >> (member % 64)) & 1;
}

static inline struct bits bits_with(struct bits set, int member)
{
    set.words[member / 64] |= UINT64_C(1) << (member % 64);
    return set;
}

static inline struct bits bits_of(int member)
{
    return bits_with((struct bits){{0}}, member);
}

static inline struct bits bits_union(struct bits a, struct bits b)
{
    for (int i = 0; i < BITS_WORDS; i++)
        a.words[i] |= b.words[i];
    return a;
}

static inline struct bits bits_minus(struct bits a, struct bits b)
{
    for (int i = 0; i < BITS_WORDS; i++)
        a.words[i] &= ~b.words[i];
    return a;
}

static inline int bits_count(struct bits set)
{
    int count = 0;
    for (int i = 0; i < BITS_WORDS; i++)
        count += __builtin_popcountll(set.words[i]);
    return count;
}

/* The least member that is at least `from`, or -1. */
static inline int bits_next(struct bits set, int from)
{
    for (int i = from / 64; i < BITS_WORDS; i++) {
        uint64_t word = i == from / 64 ? set.words[i] & (UINT64_MAX << (from % 64)) : set.words[i];
        if (word)
            return i * 64 + __builtin_ctzll(word);
    }
    return -1;
}

static inline bool bits_empty(struct bits set)
{
    return bits_next(set, 0) < 0;
}

static inline bool bits_within(struct bits part, struct bits whole)
{
    return bits_empty(bits_minus(part, whole));
}

static inline bool bits_equal(struct bits a, struct bits b)
{
    return bits_within(a, b) && bits_within(b, a);
}

#define BITS_EACH(member, set) \
    for (int member = bits_next(set, 0); (member) >= 0; (member) = bits_next(set, (member) + 1))

#endif
