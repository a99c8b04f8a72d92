// Prints the settings table as docs/reference/recording.md has it.
#include "config/settings.h"

#include <stdio.h>

int main(void)
{
    puts("| Variable | Flag | Default | Meaning | Takes |\n|---|---|---|---|---|");
    for (const struct setting *setting = settings; setting->variable; setting++) {
        printf("| `%s` | ", setting->variable);
        if (setting->short_flag)
            printf("`-%c`, ", setting->short_flag);
        printf("`--%s` | ", setting->flag);
        if (setting->fallback)
            printf("`%s` ", setting->fallback);
        printf("| %s | %s |\n", setting->help,
               setting->value_name ? setting->accepted : "a switch");
    }
    return 0;
}
