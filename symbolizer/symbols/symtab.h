// A module's ELF symbols of one kind, sorted, with one name chosen among aliases.
#ifndef SYMBOLS_SYMTAB_H
#define SYMBOLS_SYMTAB_H

#include "base/intern.h"
#include "symbols/elf_file.h"
#include "symbols/function.h"

#define SYMTAB_ANY_SCOPE UINT32_MAX

enum symbol_kind {
    SYMBOL_CODE,
    SYMBOL_DATA,
};

struct elf_symbol {
    uint64_t start, size; // the size is 0 if the assembler was not told
    const char *name;     // borrowed from its file; may end in @VERSION
    uint32_t scope;       // numbers the source file of a local symbol; 0 for a global one
    uint8_t type;         // STT_FUNC and so on
    bool is_exported, is_weak;
    bool from_full_table;                 // not just from the table of exported symbols
    const struct function_info *function; // made on demand
};

static inline bool symbol_may_be_label(const struct elf_symbol *symbol)
{
    return symbol->type == STT_NOTYPE && symbol->scope && !symbol->size;
}

// Zero it, add files, finish, then look up. The files must outlive it.
struct symtab {
    ARRAY(struct elf_symbol) symbols;
    ARRAY(struct elf_symbol) others; // that share the address of one of `symbols`
    struct ranges sized;             // the value is an index into `symbols`
    uint32_t scope_count;
    struct interner internal_names;
    ARRAY(const char *) public_names;   // by the number of an internal name
    ARRAY(struct elf_symbol *) by_name; // filled on demand
    struct arena arena;
};

void symtab_add_file(struct symtab *symtab, const struct elf_file *file, enum symbol_kind kind);
// `name` is borrowed.
void symtab_add(struct symtab *symtab, const char *name, uint64_t start, uint64_t size);
void symtab_finish(struct symtab *symtab);
void symtab_free(struct symtab *symtab);

// The symbol whose size covers the address, or NULL.
struct elf_symbol *symtab_find(const struct symtab *symtab, uint64_t address);
// The last symbol that starts at or before the address, or NULL.
struct elf_symbol *symtab_before(const struct symtab *symtab, uint64_t address);
// The symbols that were not chosen for an address.
struct elf_symbol *symtab_others_at(const struct symtab *symtab, uint64_t start, size_t *count);
// The symbol of that name, chosen or not, in a scope or else the global one; or NULL.
struct elf_symbol *symtab_named(struct symtab *symtab, const char *name, uint32_t scope);
// The function that the symbol is, or is a part of.
const struct function_info *symtab_function(struct symtab *symtab, struct elf_symbol *symbol);
// "malloc" for "__libc_malloc", if one is an alias of the other; else `name`.
const char *symtab_public_name(const struct symtab *symtab, const char *name);
// Whether the names go together as "__libc_malloc" and "malloc" do.
bool symbol_is_internal_name(const char *internal, const char *public);

#endif
