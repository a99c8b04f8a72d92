#include "arch/x86_64/encoding.h"

// What follows each opcode:
//   .  nothing        b  1 byte         w  2 bytes      e  3 bytes     r  4 bytes
//   z  2 or 4 bytes   v  2, 4 or 8      a  an address   p  it is a prefix
//   m  an operand     B  m, then b      Z  m, then z    g  m, then b or z if it is `test`
//   x  invalid, or an escape to another map
static const char plain_map[] = "mmmmbzxxmmmmbzxx"
                                "mmmmbzxxmmmmbzxx"
                                "mmmmbzpxmmmmbzpx"
                                "mmmmbzpxmmmmbzpx"
                                "pppppppppppppppp"
                                "................"
                                "xxxmppppzZbB...."
                                "bbbbbbbbbbbbbbbb"
                                "BZxBmmmmmmmmmmmm"
                                "..........x....."
                                "aaaa....bz......"
                                "bbbbbbbbvvvvvvvv"
                                "BBw.xxBZe.w..bx."
                                "mmmmxxx.mmmmmmmm"
                                "bbbbbbbbrrxb...."
                                "p.pp..gg......mm";
static const char map_0f[] = "mmmmx.....x.xm.B"
                             "mmmmmmmmmmmmmmmm"
                             "mmmmxxxxmmmmmmmm"
                             "......x.xxxxxxxx"
                             "mmmmmmmmmmmmmmmm"
                             "mmmmmmmmmmmmmmmm"
                             "mmmmmmmmmmmmmmmm"
                             "BBBBmmm.mmmmmmmm"
                             "rrrrrrrrrrrrrrrr"
                             "mmmmmmmmmmmmmmmm"
                             "...mBmmm...mBmmm"
                             "mmmmmmmmmmBmmmmm"
                             "mmBmBBBm........"
                             "mmmmmmmmmmmmmmmm"
                             "mmmmmmmmmmmmmmmm"
                             "mmmmmmmmmmmmmmmm";

enum {
    MAX_SIZE = 15,
    // The bits of REX, which VEX has inverted.
    EXTENDS_RM = 1,
    EXTENDS_INDEX = 2,
    EXTENDS_REG = 4,
    WIDENS = 8,
};

struct parser {
    struct cursor bytes;
    unsigned rex;
    bool has_short_address;
    struct x86_encoding *e;
};

static uint8_t next_byte(struct parser *p)
{
    return (uint8_t)cursor_fixed(&p->bytes, 1);
}

static int64_t next_signed(struct parser *p, size_t size)
{
    unsigned spare = 64 - 8 * (unsigned)size;
    return size ? (int64_t)(cursor_fixed(&p->bytes, size) << spare) >> spare : 0;
}

static uint8_t extended(const struct parser *p, unsigned field, unsigned bit)
{
    return (uint8_t)((field & 7) | (p->rex & bit ? 8 : 0));
}

static void read_prefixes(struct parser *p)
{
    struct x86_encoding *e = p->e;
    while (plain_map[e->opcode = next_byte(p)] == 'p') {
        e->has_short_operand |= e->opcode == 0x66;
        p->has_short_address |= e->opcode == 0x67;
        e->has_odd_address |= e->opcode == 0x64 || e->opcode == 0x65 || e->opcode == 0x67;
        if (e->opcode == 0xf2 || e->opcode == 0xf3 || (e->opcode == 0x66 && !e->prefix))
            e->prefix = e->opcode;
        e->has_rex = e->opcode >> 4 == 4;
        p->rex = e->has_rex ? e->opcode : 0;
    }
}

static void read_vex(struct parser *p)
{
    static const uint8_t prefixes[] = {0, 0x66, 0xf3, 0xf2};
    struct x86_encoding *e = p->e;
    bool is_short = e->opcode == 0xc5;
    unsigned first = next_byte(p), last = is_short ? first & 0x7f : next_byte(p);
    p->rex = (~first >> 5 & (is_short ? EXTENDS_REG : 7)) | (last & 0x80 ? WIDENS : 0);
    e->is_vex = true;
    e->map = is_short ? X86_MAP_0F : first & 7;
    e->extra = ~last >> 3 & 15;
    e->prefix = prefixes[last & 3];
    cursor_take(&p->bytes, e->opcode == 0x62);
    p->bytes.failed |= e->map == X86_MAP_PLAIN;
}

static void read_escape(struct parser *p)
{
    struct x86_encoding *e = p->e;
    if (e->opcode == 0x0f) {
        e->map = X86_MAP_0F;
        e->opcode = next_byte(p);
        if (e->opcode != 0x38 && e->opcode != 0x3a)
            return;
        e->map = e->opcode == 0x38 ? X86_MAP_0F38 : X86_MAP_0F3A;
    } else if (e->opcode == 0xc4 || e->opcode == 0xc5 || e->opcode == 0x62) {
        read_vex(p);
    } else {
        return;
    }
    e->opcode = next_byte(p);
}

static void read_operand(struct parser *p)
{
    struct x86_encoding *e = p->e;
    unsigned byte = next_byte(p), mode = byte >> 6, base = byte & 7;
    e->operation = byte >> 3 & 7;
    e->reg = extended(p, e->operation, EXTENDS_REG);
    e->in_memory = mode != 3;
    bool has_scaled_byte = e->in_memory && base == 4;
    if (has_scaled_byte) {
        unsigned scaled = next_byte(p);
        e->scale = extended(p, scaled >> 3, EXTENDS_INDEX) == 4 ? 0 : (uint8_t)(1 << (scaled >> 6));
        base = scaled & 7;
    }
    bool has_no_base = mode == 0 && base == 5;
    e->rm = !has_no_base      ? extended(p, base, EXTENDS_RM)
            : has_scaled_byte ? X86_BASE_NONE
                              : X86_BASE_NEXT_INSTRUCTION;
    e->displacement = (int32_t)next_signed(p, mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0);
}

static size_t immediate_size(const struct parser *p, char form)
{
    const struct x86_encoding *e = p->e;
    size_t word = e->has_short_operand && !e->is_wide ? 2 : 4;
    switch (form) {
    case 'b':
    case 'B':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'r':
        return 4;
    case 'z':
    case 'Z':
        return word;
    case 'v':
        return e->is_wide ? 8 : word;
    case 'a':
        return p->has_short_address ? 4 : 8;
    case 'g':
        return e->operation > 1 ? 0 : e->opcode & 1 ? word : 1;
    default:
        return 0;
    }
}

static enum flow flow_of(const struct x86_encoding *e)
{
    unsigned opcode = e->opcode;
    if (e->map == X86_MAP_0F && !e->is_vex)
        return opcode >> 4 == 8                   ? FLOW_BRANCH
               : opcode == 0x0b || opcode == 0xb9 ? FLOW_TRAP
                                                  : FLOW_NEXT;
    if (e->map != X86_MAP_PLAIN)
        return FLOW_NEXT;
    if (opcode >> 4 == 7 || (opcode >= 0xe0 && opcode <= 0xe3))
        return FLOW_BRANCH;
    if (opcode == 0xe8 || (opcode == 0xff && e->operation == 2))
        return FLOW_CALL;
    if (opcode == 0xe9 || opcode == 0xeb)
        return FLOW_JUMP;
    if (opcode == 0xff && (e->operation == 4 || e->operation == 5))
        return FLOW_INDIRECT_JUMP;
    if (opcode == 0xc2 || opcode == 0xc3)
        return FLOW_RETURN;
    bool is_far_return = opcode == 0xca || opcode == 0xcb || opcode == 0xcf;
    return is_far_return || opcode == 0xcc || opcode == 0xf4 ? FLOW_TRAP : FLOW_NEXT;
}

static bool is_filler(const struct x86_encoding *e)
{
    if (e->map == X86_MAP_PLAIN)
        return (e->opcode == 0x90 && e->rm == 0 && e->prefix != 0xf3) || e->opcode == 0xcc;
    return e->map == X86_MAP_0F && !e->is_vex && e->opcode == 0x1f;
}

static char form_of(const struct x86_encoding *e)
{
    if (e->map == X86_MAP_PLAIN)
        return plain_map[e->opcode];
    if (e->map == X86_MAP_0F)
        return map_0f[e->opcode];
    return e->map == X86_MAP_0F3A ? 'B' : 'm';
}

bool x86_parse(struct bytes code, uint64_t address, struct x86_encoding *ret)
{
    struct parser p = {.bytes = cursor_over(code), .e = ret};
    *ret = (struct x86_encoding){0};
    read_prefixes(&p);
    read_escape(&p);
    ret->is_wide = p.rex & WIDENS;
    ret->rm = extended(&p, ret->opcode, EXTENDS_RM);
    char form = form_of(ret);
    if (form == 'm' || form == 'B' || form == 'Z' || form == 'g')
        read_operand(&p);
    ret->immediate = next_signed(&p, immediate_size(&p, form));
    ret->size = (uint8_t)p.bytes.offset;
    ret->flow = flow_of(ret);
    ret->is_filler = is_filler(ret);
    if (ret->flow != FLOW_NEXT && (form == 'b' || form == 'r'))
        ret->target = address + ret->size + (uint64_t)ret->immediate;
    return form != 'x' && !p.bytes.failed && p.bytes.offset <= MAX_SIZE;
}
