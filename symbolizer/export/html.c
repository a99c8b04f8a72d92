// The interactive report: one page that holds its style, its script and its data.
#include "export/html_data.h"

#include <string.h>

// In report_assets.S.
extern const char report_page[], report_script[], report_style[];

// Copies the page up to a placeholder, and returns what follows that.
static const char *copy_until(const char *page, const char *placeholder, FILE *out)
{
    const char *found = strstr(page, placeholder);
    fwrite(page, 1, (size_t)(found - page), out);
    return found + strlen(placeholder);
}

void html_write(const struct export_request *request, FILE *out)
{
    const char *page = copy_until(report_page, "<!-- style -->", out);
    fprintf(out, "<style>\n%s</style>", report_style);
    page = copy_until(page, "<!-- script -->", out);
    fprintf(out, "<script type=\"module\">\n%s</script>", report_script);
    page = copy_until(page, "<!-- data -->", out);
    fputs("<script type=\"application/json\" id=\"data\">", out);
    html_data_write(request, out);
    fprintf(out, "</script>%s", page);
}
