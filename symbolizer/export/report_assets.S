// The HTML report's page, script and style sheet, as C strings. build.mk joins the latter two.
#ifdef __CET__
#include <cet.h>
#endif

.macro embed name, path
    .globl \name
    .hidden \name
\name:
    .incbin "\path"
    .byte 0
.endm

    .section .rodata
    embed report_page, "symbolizer/export/report/page.html"
    embed report_script, "script.js"
    embed report_style, "style.css"

    .section .note.GNU-stack, "", %progbits
