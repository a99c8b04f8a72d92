// Each tool leaves other traces:
//
//   lld, mold, gold   symbols at one address; gold drops the local ones, but not their DWARF
//   gcc's -fipa-icf   a local symbol at the same address, a function that only jumps to its twin
//                     and has no code in DWARF, or nothing but a DWARF entry without code
//   LLVM's mergefunc  a symbol at the same address, or such a jump
#include "symbols/folding.h"

#include "symbols/demangle.h"

enum {
    LONGEST_JUMP = 16, // in bytes, with a landing pad and an empty frame
    MOST_DOUBTS_NAMED = 3,
};

// A function that is nothing but a jump.
struct jump {
    uint64_t target;
    struct elf_symbol *symbol;
};

struct symbol_list {
    struct elf_symbol **items;
    size_t count, capacity;
};

static void note_tools(struct folding *folding, const struct elf_file *file)
{
    static const char *const folders[] = {"LLD ", "mold ", "rustc "};
    if (!file)
        return;
    struct bytes comment = elf_file_section_bytes(file, ".comment");
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (memmem(comment.data, comment.size, folders[i], strlen(folders[i])))
            folding->tools_fold_globals = true;
    if (elf_file_section(file, ".note.gnu.gold-version", NULL))
        folding->tools_fold_globals = folding->is_from_gold = true;
}

static int compare_jumps(const void *left, const void *right)
{
    const struct jump *a = left, *b = right;
    return a->target != b->target ? COMPARE(a->target, b->target) : COMPARE(a->symbol, b->symbol);
}

static void prepare(struct folding *folding)
{
    folding->is_prepared = true;
    note_tools(folding, folding->file);
    note_tools(folding, folding->debug_file);
    for (size_t i = 0; folding->file && i < folding->symbols->symbols.count; i++) {
        struct elf_symbol *symbol = &folding->symbols->symbols.items[i];
        if (!symbol->from_full_table || !symbol->size || symbol->size > LONGEST_JUMP)
            continue;
        uint64_t target = machine_jump_target(elf_file_bytes_at(folding->file, symbol->start));
        if (target)
            array_push(&folding->jumps, ((struct jump){target, symbol}));
    }
    array_sort(&folding->jumps, compare_jumps);
}

// The functions that compilers emit at the symbol's address. An ifunc only shares its resolver's.
static struct symbol_list symbols_with(const struct symtab *symtab, struct elf_symbol *symbol)
{
    struct symbol_list list = {0};
    size_t count;
    struct elf_symbol *others = symtab_others_at(symtab, symbol->start, &count);
    for (size_t i = 0; count && i <= count; i++) {
        struct elf_symbol *one = i ? &others[i - 1] : symbol;
        if (one->type == STT_FUNC && one->size)
            array_push(&list, one);
    }
    return list;
}

static bool is_reserved(const char *name)
{
    return text_starts_with(name, "__") || text_starts_with(name, "_IO_");
}

// C promises that global functions have distinct addresses, so compilers leave those apart. Without
// a linker that folds, only local functions and those of C++ and Rust can have been.
static bool can_have_been_folded(const struct folding *folding, const struct symbol_list *group)
{
    bool are_all_mangled = true;
    for (size_t i = 0; i < group->count; i++) {
        const struct elf_symbol *symbol = group->items[i];
        if (!symbol->is_exported && !is_reserved(symbol->name))
            return true;
        are_all_mangled &= is_mangled(symbol->name);
    }
    return folding->tools_fold_globals || are_all_mangled;
}

static bool looks_like_alias(const struct folding *folding, const struct symbol_list *group,
                             const struct elf_symbol *symbol)
{
    if (symbol != group->items[0] && !folding->tools_fold_globals && is_reserved(symbol->name))
        return true;
    bool is_only_strong = true;
    for (size_t i = 0; i < group->count; i++) {
        const struct elf_symbol *other = group->items[i];
        if (symbol_is_internal_name(symbol->name, other->name))
            return true;
        is_only_strong &= other->is_weak || symbol_is_internal_name(other->name, symbol->name);
    }
    return symbol->is_weak && !(is_only_strong && symbol == group->items[0]);
}

static void add_symbol(struct folding *folding, struct elf_symbol *symbol,
                       struct function_list *list)
{
    function_list_add(list, symtab_function(folding->symbols, symbol));
}

static bool has_definition(struct debug_info *info, const struct elf_symbol *symbol)
{
    char *name = mem_strndup(symbol->name, strcspn(symbol->name, ".@"));
    bool defines = debug_info_defines(info, name);
    free(name);
    return defines;
}

// Whether the source has a function of that name. An alias is declared, but never defined.
static bool is_defined(struct folding *folding, const struct symbol_list *group,
                       const struct elf_symbol *symbol)
{
    if (is_mangled(symbol->name))
        return true;
    struct debug_info *info = folding->debug_info;
    // Rust has no aliases, and its compiler drops the DWARF of what it folds.
    if (info && debug_info_is_rust(info, symbol->start))
        return true;
    if (info && debug_info_describes(info, symbol->start)) {
        bool defines = has_definition(info, symbol);
        if (defines || debug_info_is_whole(info))
            return defines;
    } else if (info && !folding->tools_fold_globals && debug_info_is_whole(info) &&
               !debug_info_omits(info, symbol->start)) {
        return false; // assembly, which only a linker folds
    }
    return !looks_like_alias(folding, group, symbol);
}

// A function that was folded as a whole has lost its own cold part, and that part's symbol.
static struct elf_symbol *whole_of(struct symtab *symtab, struct elf_symbol *symbol)
{
    const char *suffix = strstr(symbol->name, ".cold");
    suffix = suffix ? suffix : strstr(symbol->name, ".part.");
    if (!suffix)
        return symbol;
    char *name = mem_strndup(symbol->name, (size_t)(suffix - symbol->name));
    const struct elf_symbol *whole = symtab_named(symtab, name, symbol->scope);
    free(name);
    return whole ? symtab_before(symtab, whole->start) : symbol;
}

// Adds nothing unless the symbols at that address are of several functions.
static void add_those_at_same_address(struct folding *folding, struct elf_symbol *symbol,
                                      struct function_list *list)
{
    struct symbol_list group = symbols_with(folding->symbols, symbol);
    if (can_have_been_folded(folding, &group)) {
        for (size_t i = 0; i < group.count; i++)
            add_symbol(folding, group.items[i], list);
    }
    if (list->count > 1) { // only then is DWARF worth searching
        list->count = 0;
        for (size_t i = 0; i < group.count; i++)
            if (is_defined(folding, &group, group.items[i]))
                add_symbol(folding, group.items[i], list);
    }
    if (list->count == 1)
        list->count = 0;
    array_free(&group);
}

static size_t first_jump_to(const struct folding *folding, uint64_t target)
{
    size_t low = 0, high = folding->jumps.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (folding->jumps.items[middle].target < target)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// A wrapper that the programmer wrote looks like the jump that a compiler leaves of a folded
// function. Only DWARF tells them apart: it defines the latter, but without code. Where it does
// neither, as for assembly or clang's mergefunc, there is a doubt.
static void add_jumps_to(struct folding *folding, uint64_t start, struct twins *twins)
{
    struct debug_info *info = folding->debug_info;
    bool is_described = info && debug_info_describes(info, start);
    for (size_t i = first_jump_to(folding, start);
         i < folding->jumps.count && folding->jumps.items[i].target == start; i++) {
        struct elf_symbol *symbol = folding->jumps.items[i].symbol;
        bool has_no_code = !is_described || debug_info_omits(info, symbol->start);
        if (is_described && has_no_code &&
            (debug_info_is_rust(info, start) || has_definition(info, symbol)))
            add_symbol(folding, symbol, &twins->folded);
        else if (has_no_code && twins->doubtful.count <= MOST_DOUBTS_NAMED)
            add_symbol(folding, symbol, &twins->doubtful);
    }
}

static const struct function_info *with_doubts(struct folding *folding,
                                               const struct function_info *function,
                                               const struct function_list *doubtful)
{
    struct buffer names = {0};
    for (size_t i = 0, named = 0; i < doubtful->count && named < MOST_DOUBTS_NAMED; i++)
        if (strcmp(doubtful->items[i]->short_name, function->short_name) != 0)
            buffer_printf(&names, "%s%s", named++ ? ", " : "", doubtful->items[i]->short_name);
    if (!names.size)
        return function;
    struct function_info *copy = arena_copy(&folding->arena, function, sizeof *function);
    copy->possible_twins = arena_adopt(&folding->arena, names.data);
    return copy;
}

// `symbol` is NULL for an inlined frame, which is `depth` frames from the outermost.
static const struct function_info *examine(struct folding *folding, uint64_t address, size_t depth,
                                           const struct function_info *function,
                                           struct elf_symbol *symbol)
{
    struct twins twins = {0};
    struct elf_symbol *whole = symbol ? whole_of(folding->symbols, symbol) : NULL;
    if (whole)
        add_those_at_same_address(folding, whole, &twins.folded);
    if (whole != symbol && !twins.folded.count)
        add_those_at_same_address(folding, symbol, &twins.folded);
    if (!twins.folded.count)
        function_list_add(&twins.folded, function);
    if (whole)
        add_jumps_to(folding, whole->start, &twins);
    if (folding->debug_info && whole && folding->is_from_gold)
        debug_info_add_functions_at(folding->debug_info, whole->start, &twins.folded);
    if (folding->debug_info)
        debug_info_add_lost_twins(folding->debug_info, address, depth, &twins);

    if (twins.folded.count > 1)
        function = function_folded(&folding->arena, function, &twins.folded);
    function = with_doubts(folding, function, &twins.doubtful);
    array_free(&twins.folded);
    array_free(&twins.doubtful);
    return function;
}

void folding_apply(struct folding *folding, uint64_t address, struct source_frames *frames)
{
    if (!folding->is_prepared)
        prepare(folding);
    for (size_t i = frames->count; i--;) {
        struct source_frame *frame = &frames->items[i];
        if (!frame->function->is_named)
            continue;
        size_t depth = frames->count - 1 - i;
        struct elf_symbol *symbol = depth ? NULL : symtab_find(folding->symbols, address);
        uint32_t number = symbol ? (uint32_t)(symbol - folding->symbols->symbols.items) + 1 : 0;
        uint64_t *result = map_at(&folding->results, (uintptr_t)frame->function, number);
        if (!*result)
            *result = (uintptr_t)examine(folding, address, depth, frame->function, symbol);
        frame->function = (const struct function_info *)(uintptr_t)*result;
        if (frame->function->member_count) {
            frames->count -= i;
            memmove(frames->items, frame, frames->count * sizeof *frame);
            return;
        }
    }
}

void folding_free(struct folding *folding)
{
    array_free(&folding->jumps);
    map_free(&folding->results);
    arena_free(&folding->arena);
}
