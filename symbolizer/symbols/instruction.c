// x86-64. Only lengths are decoded, for which the opcode maps of Intel's manual are enough.
#include "symbols/instruction.h"

#include <elf.h>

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
    MAP_PLAIN,
    MAP_0F,
    MAP_0F38,
    MAP_0F3A,
    MAX_SIZE = 15,
};

struct decoding {
    struct cursor bytes;
    bool has_short_operand, has_short_address, is_wide;
    unsigned map, opcode;
    unsigned operation; // the operand byte's middle field, which some opcodes extend into
    bool reads_table;
};

static unsigned next_byte(struct decoding *d)
{
    return (unsigned)cursor_fixed(&d->bytes, 1);
}

static void read_prefixes(struct decoding *d)
{
    while (plain_map[d->opcode = next_byte(d)] == 'p') {
        d->has_short_operand |= d->opcode == 0x66;
        d->has_short_address |= d->opcode == 0x67;
        d->is_wide = (d->opcode & 0xf8) == 0x48;
    }
}

static void read_escape(struct decoding *d)
{
    if (d->opcode == 0x0f) {
        d->map = MAP_0F;
        d->opcode = next_byte(d);
        if (d->opcode != 0x38 && d->opcode != 0x3a)
            return;
        d->map = d->opcode == 0x38 ? MAP_0F38 : MAP_0F3A;
    } else if (d->opcode == 0xc5) { // short VEX
        d->map = MAP_0F;
        next_byte(d);
    } else if (d->opcode == 0xc4 || d->opcode == 0x62) { // long VEX, EVEX
        d->map = next_byte(d) & 7;
        d->bytes.failed |= d->map == MAP_PLAIN;
        cursor_take(&d->bytes, d->opcode == 0xc4 ? 1 : 2);
    } else {
        return;
    }
    d->opcode = next_byte(d);
}

static void read_operand(struct decoding *d)
{
    unsigned byte = next_byte(d), mode = byte >> 6, base = byte & 7;
    d->operation = byte >> 3 & 7;
    if (mode == 3)
        return;
    if (base == 4) {
        unsigned scaled = next_byte(d);
        d->reads_table = scaled >> 6 >= 2;
        base = scaled & 7;
    }
    cursor_take(&d->bytes, mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0);
}

static size_t immediate_size(const struct decoding *d, char form)
{
    size_t word = d->has_short_operand && !d->is_wide ? 2 : 4;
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
        return d->is_wide ? 8 : word;
    case 'a':
        return d->has_short_address ? 4 : 8;
    case 'g':
        return d->operation > 1 ? 0 : d->opcode & 1 ? word : 1;
    default:
        return 0;
    }
}

static enum flow flow_of(const struct decoding *d)
{
    unsigned opcode = d->opcode;
    if (d->map == MAP_0F)
        return opcode >> 4 == 8 ? FLOW_BRANCH : opcode == 0x0b ? FLOW_END : FLOW_NEXT;
    if (d->map != MAP_PLAIN)
        return FLOW_NEXT;
    if (opcode >> 4 == 7 || (opcode >= 0xe0 && opcode <= 0xe3))
        return FLOW_BRANCH;
    if (opcode == 0xe8 || (opcode == 0xff && d->operation == 2))
        return FLOW_CALL;
    if (opcode == 0xe9 || opcode == 0xeb)
        return FLOW_JUMP;
    if (opcode == 0xff && (d->operation == 4 || d->operation == 5))
        return FLOW_INDIRECT_JUMP;
    bool returns = (opcode & 0xf6) == 0xc2 || opcode == 0xcf;
    return returns || opcode == 0xcc || opcode == 0xf4 ? FLOW_END : FLOW_NEXT;
}

static char form_of(const struct decoding *d)
{
    if (d->map == MAP_PLAIN)
        return plain_map[d->opcode];
    if (d->map == MAP_0F)
        return map_0f[d->opcode];
    return d->map == MAP_0F3A ? 'B' : 'm';
}

bool instruction_next(struct code *code, struct instruction *ret)
{
    struct decoding d = {.bytes = cursor_over(code->bytes)};
    read_prefixes(&d);
    read_escape(&d);
    char form = form_of(&d);
    if (strchr("mBZg", form))
        read_operand(&d);
    size_t immediate_bytes = immediate_size(&d, form);
    uint64_t immediate = cursor_fixed(&d.bytes, immediate_bytes);
    size_t size = d.bytes.offset;
    if (code->machine != EM_X86_64 || form == 'x' || d.bytes.failed || size > MAX_SIZE)
        return false;

    *ret = (struct instruction){
        .address = code->address,
        .flow = flow_of(&d),
        .reads_table = d.reads_table,
        .is_system_call = d.map == MAP_0F && d.opcode == 0x05,
        .pushes_constant = d.map == MAP_PLAIN && (d.opcode == 0x68 || d.opcode == 0x6a),
    };
    code->address += size;
    code->bytes = (struct bytes){code->bytes.data + size, code->bytes.size - size};
    if (ret->flow != FLOW_NEXT && (form == 'b' || form == 'r'))
        ret->target =
            code->address + (uint64_t)(form == 'b' ? (int8_t)immediate : (int32_t)immediate);
    return true;
}
