#include "recording/plumbing.h"

#include "base/text.h"

static bool matches_any(const char *const *patterns, const struct symbol_function *function)
{
    // Rust writes a trait's method as <Type as Trait>::method.
    const char *name = function->short_name + (function->short_name[0] == '<');
    return text_matches_any(patterns, name);
}

bool is_allocator_plumbing(const struct symbol_function *function)
{
    static const char *const patterns[] = {
        "?(__GI_)?(__|__libc_)@(malloc|calloc|realloc|reallocarray|strdup|strndup|wcsdup)",
        "?(__GI_)?(__|__libc_)@(memalign|posix_memalign|aligned_alloc|valloc|pvalloc)",
        "@(tc_|mi_|je_|_rjem_|scalable_|sn_|rp)*@(alloc|memalign|strdup|strndup)?(x|_aligned*)",
        "operator new?(\\[\\])",
        "@(std|__gnu_cxx)::?(__1::)?(__)@(?(new_)allocator|alloc?(ator)_traits)::allocate",
        "std::__1::__libcpp_@(allocate|operator_new)",
        "?(*::)__@(rust|rdl|rg)_@(alloc|alloc_zeroed|realloc)",
        "alloc::@(alloc|raw_vec)::*",
        "std::@(alloc|sys::alloc|sys::*::alloc)::*",
        "* as core::alloc::*GlobalAlloc>::*",
        NULL,
    };
    return matches_any(patterns, function);
}

bool is_lock_plumbing(const struct symbol_function *function)
{
    static const char *const patterns[] = {
        "@(__gthread|pthread|g_mutex|g_rw_lock|uv_mutex|uv_rwlock)_*",
        "@(std|boost)::*@(mutex|_lock|lock_guard|rwlock|condition_variable|__condvar)*",
        "std::?(__1::)?(try_)lock",
        "std::__detail::__*lock*",
        "std::@(sync|sys::sync|sys::*::futex|sys::*locks)::*",
        "@(take|drop)_gil?(.*)",
        "core::@(ptr::drop_in_place|mem::drop)*",
        NULL,
    };
    return matches_any(patterns, function);
}
