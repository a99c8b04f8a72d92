// The HTML pages' parts, as C strings. build.mk joins the scripts and the style sheet.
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
    embed page_frame, "symbolizer/export/report/common/frame.html"
    embed page_style, "style.css"
    embed profile_page_body, "symbolizer/export/report/profile/body.html"
    embed profile_page_script, "profile.js"
    embed diff_page_body, "symbolizer/export/report/diff/body.html"
    embed diff_page_script, "diff.js"

    .section .note.GNU-stack, "", %progbits
