#include "export/html/page.h"

#include <string.h>

#define DATA_PLACE "<!-- data -->"

// In assets.S.
extern const char page_frame[], page_style[];

// Copies the frame up to a placeholder, and returns what follows that.
static const char *copy_until(const char *frame, const char *placeholder, FILE *out)
{
    const char *found = strstr(frame, placeholder);
    fwrite(frame, 1, (size_t)(found - frame), out);
    return found + strlen(placeholder);
}

struct json page_begin(const char *body, const char *script, FILE *out)
{
    const char *frame = copy_until(page_frame, "<!-- style -->", out);
    fprintf(out, "<style>\n%s</style>", page_style);
    frame = copy_until(frame, "<!-- body -->", out);
    fputs(body, out);
    frame = copy_until(frame, "<!-- script -->", out);
    fprintf(out, "<script type=\"module\">\n%s</script>", script);
    copy_until(frame, DATA_PLACE, out);
    fputs("<script type=\"application/json\" id=\"data\">", out);
    struct json json = {.out = out, .is_for_people = true};
    json_begin_object(&json, NULL);
    return json;
}

void page_write_texts(struct json *json, const char *key, const struct text_list *texts)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < texts->count; i++)
        json_string(json, NULL, texts->items[i]);
    json_end_array(json);
}

void page_end(struct json *json)
{
    json_end_object(json);
    fprintf(json->out, "</script>%s", strstr(page_frame, DATA_PLACE) + strlen(DATA_PLACE));
}
