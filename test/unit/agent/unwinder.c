#include "unwinder.h"

#include "os/page.h"
#include "unit.h"
#include "unwind/cfi.h"
#include "unwind/modules.h"

#include <link.h>
#include <sys/auxv.h>

void unwinder_set_up(void)
{
    struct loader_facts facts = {.find_object = _dl_find_object,
                                 .loader_base = _r_debug.r_ldbase,
                                 .main_segments = getauxval(AT_PHDR),
                                 .main_segment_count = getauxval(AT_PHNUM),
                                 .main_path = ""};
    page_init(getauxval(AT_PAGESZ));
    ck_assert(modules_init(&facts));
    ck_assert_int_eq(cfi_init(-1, true), 0);
}
