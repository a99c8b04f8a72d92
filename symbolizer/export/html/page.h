// One HTML file that holds its style, its script and its data. Their sources are in ../report/.
#ifndef EXPORT_HTML_PAGE_H
#define EXPORT_HTML_PAGE_H

#include "base/json.h"
#include "base/text.h"

// In assets.S.
extern const char profile_page_body[], profile_page_script[], diff_page_body[], diff_page_script[];

// Returns the open object of the page's data. Write errors stay in the stream.
struct json page_begin(const char *body, const char *script, FILE *out);
void page_write_texts(struct json *json, const char *key, const struct text_list *texts);
void page_end(struct json *json);

#endif
