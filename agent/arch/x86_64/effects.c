#include "arch/effects.h"

#include "arch/x86_64/encoding.h"

// The general registers that each opcode writes:
//   .  none               r  the one in the middle field   R  the same, as a byte
//   m  its operand        M  the same, as a byte           x  both      X  both, as bytes
//   a  rax                d  rax and rdx                   c  those, rbx and rcx
//   s  rax, rcx, rsi, rdi                                  *  see the code
static const char plain_writes[] = "MmRraa..MmRraa.."
                                   "MmRraa..MmRraa.."
                                   "MmRraa..MmRraa.."
                                   "MmRraa.........."
                                   "................"
                                   "........mmmmmmmm"
                                   "...r.....r.rssss"
                                   "................"
                                   "**.*..XxMmRrmr.m"
                                   "********a*.....a"
                                   "aa..ssss..ssssss"
                                   "MMMMMMMMmmmmmmmm"
                                   "Mm....Mm........"
                                   "MmMm...a.......*"
                                   "***.aa......aa.."
                                   "......**......M*";
static const char writes_0f[] = "m*rr.*.........."
                                "..............*."
                                "............**.."
                                ".ddd............"
                                "rrrrrrrrrrrrrrrr"
                                "r..............."
                                "................"
                                "........**....*."
                                "................"
                                "MMMMMMMMMMMMMMMM"
                                "..c.mm.....mmm*r"
                                "**.m..rrr.*mrrrr"
                                "Xx...r.*mmmmmmmm"
                                ".......r........"
                                "................"
                                "................";

enum {
    WORD = sizeof(uintptr_t),
    RAX = 0,
    RCX = 1,
    RDX = 2,
    RBX = 3,
    RSP = 4,
    RBP = 5,
    RSI = 6,
    RDI = 7,
    R11 = 11,
    PC = X86_BASE_NEXT_INSTRUCTION,
    ANY = X86_BASE_NONE,
    // Operations of the opcodes 0x80 to 0x83.
    ADD = 0,
    SUBTRACT = 5,
    COMPARE = 7,
};

static uint8_t dwarf_number(unsigned number)
{
    static const uint8_t first[] = {0, 2, 1, 3, 7, 6, 4, 5};
    _Static_assert((int)PC == ARCH_REGISTER_PC && (int)ANY == ANY_VALUE,
                   "they need no translation");
    return number < sizeof first ? first[number] : (uint8_t)number;
}

static uint64_t bit(unsigned number)
{
    return 1ULL << dwarf_number(number);
}

// Without REX, the numbers from 4 on are the second bytes of the first four registers.
static uint64_t byte_bit(const struct x86_encoding *e, unsigned number)
{
    return bit(e->has_rex ? number : number & 3);
}

static uint64_t operand_bit(const struct x86_encoding *e, bool is_byte)
{
    return e->in_memory ? 0 : is_byte ? byte_bit(e, e->rm) : bit(e->rm);
}

static uint64_t written_by_kind(const struct x86_encoding *e, char kind)
{
    switch (kind) {
    case 'r':
        return bit(e->reg);
    case 'R':
        return byte_bit(e, e->reg);
    case 'm':
    case 'M':
        return operand_bit(e, kind == 'M');
    case 'x':
        return bit(e->reg) | operand_bit(e, false);
    case 'X':
        return byte_bit(e, e->reg) | operand_bit(e, true);
    case 'a':
        return bit(RAX);
    case 'd':
        return bit(RAX) | bit(RDX);
    case 'c':
        return bit(RAX) | bit(RDX) | bit(RCX) | bit(RBX);
    case 's':
        return bit(RAX) | bit(RCX) | bit(RSI) | bit(RDI);
    default:
        return 0;
    }
}

static uint64_t written_by_plain(const struct x86_encoding *e)
{
    bool is_byte = !(e->opcode & 1);
    switch (e->opcode) {
    case 0x80 ... 0x83:
        return e->operation == COMPARE ? 0 : operand_bit(e, is_byte);
    case 0x90 ... 0x97: // exchanges with rax
        return e->rm == RAX ? 0 : bit(RAX) | bit(e->rm);
    case 0x99:
        return bit(RDX);
    case 0xdf: // the x87's status word
        return !e->in_memory && e->operation == 4 ? bit(RAX) : 0;
    case 0xe0 ... 0xe2: // loops
        return bit(RCX);
    case 0xf6 ... 0xf7: // tests, negations, products and quotients
        return e->operation < 2   ? 0
               : e->operation < 4 ? operand_bit(e, is_byte)
                                  : bit(RAX) | bit(RDX);
    case 0xff:
        return e->operation < 2 ? operand_bit(e, false) : 0;
    default:
        return written_by_kind(e, plain_writes[e->opcode]);
    }
}

static uint64_t written_by_0f(const struct x86_encoding *e)
{
    bool is_scalar = e->prefix == 0xf2 || e->prefix == 0xf3;
    // With VEX these are about mask registers.
    if (e->is_vex && (e->opcode >> 4 == 4 || e->opcode >> 4 == 9))
        return e->opcode == 0x93 ? bit(e->reg) : 0;
    switch (e->opcode) {
    case 0x01: // xgetbv, rdtscp and their kin
        return bit(RAX) | bit(RCX) | bit(RDX);
    case 0x05:
        return bit(RAX) | bit(RCX) | bit(R11);
    case 0x1e: // the shadow stack's pointer
        return e->operation == 1 ? operand_bit(e, false) : 0;
    case 0x2c ... 0x2d: // conversions to integers
        return is_scalar ? bit(e->reg) : 0;
    case 0x78 ... 0x79:
        return is_scalar && e->is_vex ? bit(e->reg) : 0;
    case 0x7e:
        return is_scalar ? 0 : operand_bit(e, false);
    case 0xae: // the bases of fs and gs
        return is_scalar && e->operation < 2 ? operand_bit(e, false) : 0;
    case 0xb0 ... 0xb1: // compare and exchange
        return bit(RAX) | operand_bit(e, e->opcode == 0xb0);
    case 0xba: // bit tests
        return e->operation > 4 ? operand_bit(e, false) : 0;
    case 0xc7:
        return e->operation == 1 ? bit(RAX) | bit(RDX) : operand_bit(e, false);
    default:
        return written_by_kind(e, writes_0f[e->opcode]);
    }
}

// Below 0xf0 there are only vector instructions.
static uint64_t written_by_0f38(const struct x86_encoding *e)
{
    bool is_store = e->opcode == 0xf1 && e->prefix != 0xf2;
    if (e->opcode < 0xf0 || e->opcode > 0xf7 || is_store)
        return 0;
    if (e->opcode == 0xf3)
        return bit(e->extra);
    return bit(e->reg) | (e->opcode == 0xf6 && e->is_vex ? bit(e->extra) : 0);
}

static uint64_t written_by_0f3a(const struct x86_encoding *e)
{
    if (e->opcode >= 0x14 && e->opcode <= 0x17)
        return operand_bit(e, false);
    if (e->opcode == 0x61 || e->opcode == 0x63)
        return bit(RCX);
    return e->opcode == 0xf0 ? bit(e->reg) : 0;
}

static uint64_t written_by(const struct x86_encoding *e)
{
    switch (e->map) {
    case X86_MAP_PLAIN:
        return written_by_plain(e);
    case X86_MAP_0F:
        return written_by_0f(e);
    case X86_MAP_0F38:
        return written_by_0f38(e);
    case X86_MAP_0F3A:
        return written_by_0f3a(e);
    default:
        return 0;
    }
}

static void add(struct effects *list, enum effect_kind kind, unsigned subject, unsigned base,
                int64_t offset)
{
    list->items[list->count++] =
        (struct effect){(uint8_t)kind, dwarf_number(subject), dwarf_number(base), (int32_t)offset};
}

static unsigned base_of(const struct x86_encoding *e)
{
    return e->scale || e->has_odd_address ? ANY : e->rm;
}

static void add_read(struct effects *list, unsigned subject, const struct x86_encoding *e)
{
    if (e->in_memory)
        add(list, EFFECT_LOAD, subject, base_of(e), e->displacement);
    else
        add(list, EFFECT_SET, subject, e->rm, 0);
}

static void add_push(struct effects *list, unsigned subject)
{
    add(list, EFFECT_STORE, subject, RSP, -WORD);
    add(list, EFFECT_SET, RSP, RSP, -WORD);
}

static void add_pop(struct effects *list, unsigned subject)
{
    add(list, EFFECT_SET, RSP, RSP, WORD);
    if (subject != ANY)
        add(list, EFFECT_LOAD, subject, RSP, -WORD);
}

// Moves and sums of 64 bits.
static void follow_wide(const struct x86_encoding *e, struct effects *ret)
{
    switch (e->opcode) {
    case 0x05:
    case 0x2d:
        add(ret, EFFECT_SET, RAX, RAX, e->opcode == 0x05 ? e->immediate : -e->immediate);
        break;
    case 0x81:
    case 0x83:
        if (!e->in_memory && (e->operation == ADD || e->operation == SUBTRACT))
            add(ret, EFFECT_SET, e->rm, e->rm, e->operation == ADD ? e->immediate : -e->immediate);
        break;
    case 0x89:
        if (e->in_memory)
            add(ret, EFFECT_STORE, e->reg, base_of(e), e->displacement);
        else
            add(ret, EFFECT_SET, e->rm, e->reg, 0);
        break;
    case 0x8b:
        add_read(ret, e->reg, e);
        break;
    case 0x8d:
        if (base_of(e) != ANY)
            add(ret, EFFECT_SET, e->reg, e->rm, e->displacement);
        ret->adds = e->scale;
        break;
    default:
        ret->adds = e->opcode == 0x01 || e->opcode == 0x03;
    }
}

static void follow_plain(const struct x86_encoding *e, struct effects *ret)
{
    switch (e->opcode) {
    case 0x50 ... 0x57:
        add_push(ret, e->rm);
        break;
    case 0x58 ... 0x5f:
    case 0x8f:
        add_pop(ret, e->in_memory ? ANY : e->rm);
        break;
    case 0x68:
    case 0x6a:
    case 0x9c:
        add_push(ret, ANY);
        break;
    case 0x9d:
        add_pop(ret, ANY);
        break;
    case 0xc2 ... 0xc3:
        add_pop(ret, PC);
        break;
    case 0xc8: // enter
        add_push(ret, RBP);
        add(ret, EFFECT_SET, RBP, RSP, 0);
        ret->overwritten = bit(RSP);
        break;
    case 0xc9: // leave
        add(ret, EFFECT_SET, RSP, RBP, WORD);
        add(ret, EFFECT_LOAD, RBP, RSP, -WORD);
        break;
    case 0xff:
        if (e->operation == 6)
            add_push(ret, e->in_memory ? ANY : e->rm);
        if (e->flow == FLOW_INDIRECT_JUMP)
            add_read(ret, PC, e);
        break;
    default:
        if (e->is_wide)
            follow_wide(e, ret);
    }
}

bool arch_effects(struct bytes code, uintptr_t address, struct effects *ret)
{
    struct x86_encoding e;
    // Two zero bytes are an instruction, but only data and padding hold it.
    if (!x86_parse(code, address, &e) || (code.data[0] == 0 && code.data[1] == 0))
        return false;
    bool is_landing_pad = e.map == X86_MAP_0F && e.opcode == 0x1e;
    *ret = (struct effects){.size = e.size,
                            .flow = e.flow,
                            .target = e.target,
                            .is_filler = e.is_filler || is_landing_pad};
    if (e.map == X86_MAP_PLAIN)
        follow_plain(&e, ret);
    if (!ret->count)
        ret->overwritten = written_by(&e);
    if (e.flow == FLOW_INDIRECT_JUMP && e.in_memory && base_of(&e) == PC)
        ret->slot = address + e.size + (uintptr_t)(intptr_t)e.displacement;
    return true;
}
