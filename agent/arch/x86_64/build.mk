# Short copies become plain loops instead of `rep movs`.
ARCH_TUNING := -mstringop-strategy=unrolled_loop
