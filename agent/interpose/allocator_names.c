#include "interpose/allocator_names.h"

#define C_NAMES (NAMES_STANDARD | NAMES_EXTENDED)

const struct allocator_family allocator_families[] = {
    {"", "malloc", NAMES_STANDARD, 0},
    {"", "_Znwm", NAMES_MANGLED, 0},
    {"__libc_", "__libc_malloc", NAMES_STANDARD, 0},
    {"tc_", "tc_malloc", C_NAMES | NAMES_OPERATORS, 0},
    {"mi_", "mi_malloc", C_NAMES | NAMES_OPERATORS, 0},
    {"mi_heap_", "mi_heap_malloc", C_NAMES | NAMES_OF_HEAPS, 1},
    {"je_", "je_malloc", NAMES_STANDARD, 0},
    {"_rjem_", "_rjem_malloc", NAMES_STANDARD, 0},
    {"scalable_", "scalable_malloc", C_NAMES | NAMES_OF_TBB, 0},
    {"sn_", "sn_malloc", NAMES_STANDARD, 0},
    {"rp", "rpmalloc", C_NAMES | NAMES_OF_RPMALLOC, 0},
    {0},
};

const struct allocator_shape allocator_shapes[] = {
    {"malloc valloc pvalloc mallocx ", NAMES_STANDARD, .size = 1},
    {"calloc ", NAMES_STANDARD, .size = 2, .count = 1},
    {"memalign aligned_alloc ", NAMES_STANDARD, .size = 2},
    {"posix_memalign ", NAMES_STANDARD, .size = 3, .fills_first = true},
    {"realloc rallocx ", NAMES_STANDARD, .freed = 1, .size = 2},
    {"free cfree free_sized free_aligned_sized dallocx sdallocx ", NAMES_STANDARD, .freed = 1},

    {"zalloc malloc_small zalloc_small malloc_aligned malloc_aligned_at zalloc_aligned "
     "zalloc_aligned_at aligned_malloc malloc_skip_new_handler alloc_new ",
     NAMES_EXTENDED, .size = 1},
    {"mallocn calloc_aligned calloc_aligned_at new_n alloc_new_n ", NAMES_EXTENDED, .size = 2,
     .count = 1},
    {"reallocf rezalloc realloc_aligned realloc_aligned_at rezalloc_aligned rezalloc_aligned_at "
     "new_realloc ",
     NAMES_EXTENDED, .freed = 1, .size = 2},
    {"reallocn reallocarray recalloc recalloc_aligned recalloc_aligned_at aligned_recalloc "
     "aligned_offset_recalloc new_reallocn ",
     NAMES_EXTENDED, .freed = 1, .size = 3, .count = 2},
    {"free_size free_aligned free_size_aligned aligned_free ", NAMES_EXTENDED, .freed = 1},

    {"new new_nothrow new_aligned new_aligned_nothrow newarray newarray_nothrow newarray_aligned "
     "newarray_aligned_nothrow ",
     NAMES_OPERATORS, .size = 1},
    {"delete delete_nothrow delete_sized delete_aligned delete_aligned_nothrow "
     "delete_sized_aligned deletearray deletearray_nothrow deletearray_sized deletearray_aligned "
     "deletearray_aligned_nothrow deletearray_sized_aligned ",
     NAMES_OPERATORS, .freed = 1},

    {"_Znwm _ZnwmRKSt9nothrow_t _ZnwmSt11align_val_t _ZnwmSt11align_val_tRKSt9nothrow_t "
     "_Znam _ZnamRKSt9nothrow_t _ZnamSt11align_val_t _ZnamSt11align_val_tRKSt9nothrow_t ",
     NAMES_MANGLED, .size = 1},
    {"_ZdlPv _ZdlPvm _ZdlPvRKSt9nothrow_t _ZdlPvSt11align_val_t _ZdlPvmSt11align_val_t "
     "_ZdlPvSt11align_val_tRKSt9nothrow_t _ZdaPv _ZdaPvm _ZdaPvRKSt9nothrow_t "
     "_ZdaPvSt11align_val_t _ZdaPvmSt11align_val_t _ZdaPvSt11align_val_tRKSt9nothrow_t ",
     NAMES_MANGLED, .freed = 1},

    {"aligned_realloc ", NAMES_OF_TBB, .freed = 1, .size = 2},
    {"aligned_realloc ", NAMES_OF_RPMALLOC, .freed = 1, .size = 3},
    {"aligned_calloc ", NAMES_OF_RPMALLOC, .size = 3, .count = 2},
    {"destroy ", NAMES_OF_HEAPS, .frees_heap = true},
    {0},
};
